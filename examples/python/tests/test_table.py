"""The exchange table as a C consumer uses it, above all where it fails. No GPU is needed."""

import ctypes as c
import sys
import tempfile
import threading
import unittest

import numpy as np
import rust_tensors
from dlpack_abi import CPU, CUDA, MANAGED, ROCM, DLTensor, Managed, Produced, SetError
from dlpack_abi import adopt, build, float32, table_of

table = table_of(rust_tensors.share(np.zeros(1)))

with tempfile.TemporaryDirectory() as folder:
    caller = c.PyDLL(build("status.c", folder))


def garbage():
    return c.c_void_p(0xBAD)


class Entries(unittest.TestCase):
    def assert_fails(self, kind, message, entry, *inputs, output):
        """The entry returns -1, sets the exception, and leaves its output all zero."""
        call = caller.call_for_device
        if len(inputs) == 1:
            call, inputs = caller.call, [c.c_void_p(*inputs)]
        status = c.c_int.in_dll(caller, "status")
        status.value = 0
        with self.assertRaisesRegex(kind, message):
            call(entry, *inputs, None if output is None else c.byref(output))
        self.assertEqual(status.value, -1)
        if output is not None:
            self.assertEqual(bytes(output), bytes(c.sizeof(output)))

    def test_header(self):
        self.assertEqual((table.major, table.minor, table.previous), (1, 3, None))

    def test_an_object_is_exported_and_described(self):
        array = np.arange(12, dtype="f4").reshape(3, 4)[1:, ::-2]
        shared, output, described = rust_tensors.share(array), garbage(), DLTensor()
        self.assertEqual(table.from_object(id(shared), c.byref(output)), 0)
        self.assertEqual(table.describe(id(shared), c.byref(described)), 0)
        managed = Managed.from_address(output.value)
        for tensor in (managed.tensor, described):
            self.assertEqual(tensor.data, array.ctypes.data)
            self.assertEqual((tensor.shape[:2], tensor.strides[:2]), ([2, 2], [4, -2]))
        managed.deleter(output)

    def test_a_foreign_or_null_object_fails(self):
        for entry, output in (table.from_object, garbage), (table.describe, lambda: float32([1])):
            self.assert_fails(TypeError, "Tensor", entry, id(self), output=output())
            self.assert_fails(BufferError, "object is null", entry, None, output=output())

    def test_a_null_output_fails_and_leaks_nothing(self):
        produced = Produced()
        shared = rust_tensors.share(produced.capsule())
        references = sys.getrefcount(shared)
        for entry in table.from_object, table.describe:
            self.assert_fails(BufferError, "`out` is null", entry, id(shared), output=None)
        self.assertEqual(sys.getrefcount(shared), references)
        del shared
        self.assertEqual(produced.deletions, 1)

        produced = Produced()
        self.assert_fails(BufferError, "is null", table.to_object, produced.address, output=None)
        self.assertEqual(produced.deletions, 1)
        self.assert_fails(BufferError, "`out` is null", table.work_stream, CPU, 0, output=None)

    def test_a_tensor_becomes_an_object(self):
        produced, output = Produced((2, 2), (4, 1), byte_offset=8), garbage()
        self.assertEqual(table.to_object(produced.address, c.byref(output)), 0)
        array = np.from_dlpack(adopt(output))
        self.assertEqual((array.tolist(), produced.deletions), ([[2, 3], [6, 7]], 0))
        del array
        self.assertEqual(produced.deletions, 1)

    def test_a_tensor_that_is_refused_is_deleted_once(self):
        for message, produced in {
            "major version: expected 1, got 2": Produced(major=2),
            "neither the host nor a CUDA GPU": Produced(device_type=ROCM),
            "overflow": Produced((1 << 40, 1 << 40), (1, 1)),
            "overflows a size": Produced((3,), (1 << 62,)),
            "overflows the address space": Produced(byte_offset=2**64 - 1),
            "address is null": Produced(data=None),
            "strides": Produced(strides=None),
            "-1": Produced((-1,)),
        }.items():
            with self.subTest(message):
                entry = table.to_object
                self.assert_fails(BufferError, message, entry, produced.address, output=garbage())
                self.assertEqual(produced.deletions, 1)
        self.assert_fails(BufferError, "null", table.to_object, None, output=garbage())

    def test_the_work_stream(self):
        for device in CPU, CUDA:
            output = garbage()
            self.assertEqual((table.work_stream(device, 0, c.byref(output)), output.value), (0, None))
        for device in (ROCM, 0), (CUDA, -1):
            self.assert_fails(BufferError, "neither", table.work_stream, *device, output=garbage())

    def test_the_last_deleter_may_run_on_a_thread_without_the_gil(self):
        array, output = np.zeros(3), garbage()
        references = sys.getrefcount(array)
        shared = rust_tensors.share(array)
        table.from_object(id(shared), c.byref(output))
        del shared
        self.assertEqual(sys.getrefcount(array), references + 1)
        thread = threading.Thread(target=Managed.from_address(output.value).deleter, args=[output])
        thread.start()
        thread.join()
        self.assertEqual(sys.getrefcount(array), references)


class Allocator(unittest.TestCase):
    def allocate(self, prototype, output):
        errors = []
        hook = SetError(lambda *error: errors.append(error))
        pointers = [None if value is None else c.byref(value) for value in (prototype, output)]
        return table.allocate(*pointers, 77, hook), errors

    def test_host_memory_is_aligned_and_zero(self):
        for shape in (2, 3), (), (0, 3):
            output, reference = garbage(), garbage()
            self.assertEqual(self.allocate(float32(shape), output), (0, []))
            self.assertEqual((Managed.from_address(output.value).tensor.data or 0) % 256, 0)
            table.to_object(output, c.byref(reference))
            array = np.from_dlpack(adopt(reference))
            np.testing.assert_array_equal(array, np.zeros(shape, "f4"), strict=True)

    def test_each_error_reaches_the_hook_once(self):
        for kind, message, prototype in [
            ("BufferError", "prototype is null", None),
            ("BufferError", "overflow", float32([1 << 40, 1 << 40])),
            ("BufferError", "-2", float32([-2])),
            ("BufferError", "bit width", float32([1], bits=0)),
            ("BufferError", "neither the host", float32([1], device_type=ROCM)),
            ("BufferError", "managed memory", float32([1], device_type=MANAGED)),
            ("MemoryError", "out of memory", float32([1 << 56])),
            # With a driver that GPU is missing, and without one the driver is.
            ("RuntimeError", "cuInit|cuDeviceGet", float32([1], device_type=CUDA, device_id=9999)),
        ]:
            with self.subTest(message):
                output = garbage()
                status, [(context, actual_kind, text)] = self.allocate(prototype, output)
                self.assertEqual((status, output.value), (-1, None))
                self.assertEqual((context, actual_kind.decode()), (77, kind))
                self.assertRegex(text.decode(), message)

    def test_a_null_output_or_hook(self):
        status, [(_, kind, text)] = self.allocate(float32([1]), None)
        self.assertEqual((status, kind), (-1, b"BufferError"))
        self.assertEqual(text, b"managed_tensor_allocator: the output `out` is null")
        self.assertEqual(table.allocate(None, None, None, SetError()), -1)
