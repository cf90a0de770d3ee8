"""Which stream waits for which, as a fake driver sees it. Stream 1 is the default stream."""

import ctypes as c
import os
import tempfile
import unittest

from dlpack_abi import CUDA, TABLE_NAME, DLTensor, Produced, Table, build, new_capsule, table_of
from rust_tensors import scale_aside, share

folder = tempfile.TemporaryDirectory()
unittest.addModuleCleanup(folder.cleanup)
os.environ["CUDA_API_LIB_DRIVER"] = build("streams.c", folder.name)
driver = c.CDLL(os.environ["CUDA_API_LIB_DRIVER"])


def calls():
    """The driver's calls since the last time."""
    text = (c.c_char * 1024).in_dll(driver, "calls")
    made, text.value = text.value.decode(), b""
    return made.split(",")[:-1]


class Plain:
    """A producer that has only `__dlpack__`. It holds integers, so no kernel is started."""

    def __init__(self, gpu=0):
        self.gpu, self.produced = gpu, Produced(device_type=CUDA, device_id=gpu, code=0)
        kept.append(self.produced)

    def __dlpack_device__(self):
        return CUDA, self.gpu

    def __dlpack__(self, stream, max_version):
        self.stream = stream
        return self.produced.capsule()


def write(output, value):
    c.c_void_p.from_address(output).value = value
    return 0


kept, types, table = [], dict(Table._fields_), Table(1, 3)
table.from_object = types["from_object"](
    lambda tensor, output: write(output, c.cast(tensor, c.py_object).value.produced.address))
table.work_stream = types["work_stream"](lambda _type, _id, output: write(output, 42))


class Tabled(Plain):
    """A producer with an exchange table, whose current stream is 42."""

    __dlpack_c_exchange_api__ = new_capsule(c.addressof(table), TABLE_NAME, None)


class Order(unittest.TestCase):
    def tearDown(self):
        calls()
        self.assertEqual(c.c_int.in_dll(driver, "live_events").value, 0)

    def test_dlpack_is_told_the_consumers_stream(self):
        producer = Plain()
        share(producer)
        self.assertEqual((producer.stream, calls()), (1, ["record 1"]))
        producer = Plain()
        self.assertRaisesRegex(BufferError, "int32", scale_aside, producer, 1)
        self.assertEqual((producer.stream, calls()), (99, []))

    def test_a_tables_stream_is_used_or_waited_for(self):
        share(Tabled())
        self.assertEqual(calls(), ["record 42"])
        self.assertRaisesRegex(BufferError, "int32", scale_aside, Tabled(), 1)
        self.assertEqual(calls(), ["record 42", "wait 99"])

    def test_another_gpu_is_refused(self):
        producer = Tabled(gpu=1)
        message = "in the memory of GPU 1, but the context uses the memory of GPU 0"
        self.assertRaisesRegex(BufferError, message, scale_aside, producer, 1)
        self.assertEqual((producer.produced.deletions, calls()), (1, []))

    def test_each_consumer_waits(self):
        shared = share(Tabled())
        calls()
        for stream, expected in (None, ["wait 1"]), (2, ["wait 2"]), (77, ["wait 77"]), (-1, []):
            shared.__dlpack__(stream=stream)
            self.assertEqual(calls(), expected)
        self.assertRaisesRegex(ValueError, "ambiguous", shared.__dlpack__, stream=0)

    def test_after_our_table_consumers_also_wait_for_its_work_stream(self):
        shared = share(Tabled())
        calls()
        table_of(shared).describe(id(shared), c.byref(DLTensor()))
        self.assertEqual(calls(), ["wait 1"])
        shared.__dlpack__(stream=77)
        self.assertEqual(calls(), ["record 1", "wait 77", "wait 77"])

    def test_a_drivers_error_reaches_python_through_the_table(self):
        producer, output = Tabled(), c.c_void_p(0xBAD)
        shared, failure = share(producer), c.c_int.in_dll(driver, "failure")
        failure.value = 719
        self.addCleanup(setattr, failure, "value", 0)
        with self.assertRaisesRegex(RuntimeError, "cuStreamWaitEvent failed: CUDA_ERROR_LAUNCH_FAILED"):
            table_of(shared).from_object(id(shared), c.byref(output))
        del shared
        self.assertEqual((output.value, producer.produced.deletions), (None, 1))
