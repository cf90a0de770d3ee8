"""DLPack's structs and exchange table for ctypes, so that tests can act as a C consumer."""

import ctypes as c
import pathlib
import subprocess

CPU, CUDA, ROCM, MANAGED = 1, 2, 10, 13

# A capsule borrows its name.
TABLE_NAME, TENSOR_NAME = b"dlpack_exchange_api", b"dltensor_versioned"


class DLTensor(c.Structure):
    _fields_ = [
        ("data", c.c_void_p),
        ("device_type", c.c_int32),
        ("device_id", c.c_int32),
        ("ndim", c.c_int32),
        ("code", c.c_uint8),
        ("bits", c.c_uint8),
        ("lanes", c.c_uint16),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    ]


Deleter = c.CFUNCTYPE(None, c.c_void_p)
SetError = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p, c.c_char_p)


class Managed(c.Structure):
    _fields_ = [
        ("major", c.c_uint32),
        ("minor", c.c_uint32),
        ("context", c.c_void_p),
        ("deleter", Deleter),
        ("flags", c.c_uint64),
        ("tensor", DLTensor),
    ]


class Table(c.Structure):
    """The allocator is called without the GIL, as DLPack allows."""

    _fields_ = [
        ("major", c.c_uint32),
        ("minor", c.c_uint32),
        ("previous", c.c_void_p),
        ("allocate", c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, SetError)),
        ("from_object", c.PYFUNCTYPE(c.c_int, c.c_void_p, c.c_void_p)),
        ("to_object", c.PYFUNCTYPE(c.c_int, c.c_void_p, c.c_void_p)),
        ("describe", c.PYFUNCTYPE(c.c_int, c.c_void_p, c.c_void_p)),
        ("work_stream", c.PYFUNCTYPE(c.c_int, c.c_int32, c.c_int32, c.c_void_p)),
    ]


def python_api(name, result, *parameters):
    return c.PYFUNCTYPE(result, *parameters)((name, c.pythonapi))


capsule_pointer = python_api("PyCapsule_GetPointer", c.c_void_p, c.py_object, c.c_char_p)
new_capsule = python_api("PyCapsule_New", c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)
release = python_api("Py_DecRef", None, c.c_void_p)


def table_of(tensor):
    capsule = type(tensor).__dlpack_c_exchange_api__
    return Table.from_address(capsule_pointer(capsule, TABLE_NAME))


def adopt(reference):
    """The object behind a new reference."""
    value = c.cast(reference, c.py_object).value
    release(reference)
    return value


def float32(shape, strides=None, **fields):
    """A description of a host tensor, unless `fields` say otherwise."""
    arrays = [None if n is None else (c.c_int64 * len(n))(*n) for n in (shape, strides)]
    tensor = DLTensor(None, CPU, 0, len(shape), 2, 32, 1, *arrays)
    for name, value in fields.items():
        setattr(tensor, name, value)
    return tensor


class Produced:
    """A managed tensor over the values 0 to 11, which counts the calls of its deleter."""

    def __init__(self, shape=(12,), strides=(1,), major=1, **fields):
        self.deletions = 0
        self.values = (c.c_float * 12)(*range(12))
        tensor = float32(shape, strides, **{"data": c.addressof(self.values), **fields})
        self.managed = Managed(major, 3, None, Deleter(self.delete), 0, tensor)
        self.address = c.addressof(self.managed)

    def delete(self, _):
        self.deletions += 1

    def capsule(self):
        return new_capsule(self.address, TENSOR_NAME, None)


def build(name, folder):
    """Compiles the C file `name` beside this one into a library in `folder`."""
    source, library = pathlib.Path(__file__).with_name(name), f"{folder}/{name}.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    return library
