"""Builds and drives fake_device.cxx."""

import ctypes
import subprocess
import sys
import types
from contextlib import contextmanager
from pathlib import Path

import torch
import torch.distributed as dist
from torch.utils import cpp_extension

DEVICE = torch.device("privateuseone", 1)
WEDGED = 4  # of test_gpu_fault_t

_root = Path(__file__).resolve().parents[2]
_library = None


def build(folder):
    includes = ["api", "coll-plugins/gpu", "device-plugins/cuda", "device-plugins/driver"]
    includes += ["tests/fake-gpu", "tests/gpu", "tests/harness"]

    def make(compiler, library, *words):
        common = ["-shared", "-fPIC", *(f"-I{_root / name}" for name in includes)]
        subprocess.run([compiler, *common, *words, "-o", folder / library], check=True)
        return folder / library

    driver = make(
        "cc",
        "libcuda.so.1",
        *["-D_GNU_SOURCE", "-DFAKE_HIP=0", f'-DKERNEL_FOLDER="{folder}"', "-Wl,-Bsymbolic"],
        *(path for path in _root.glob("tests/fake-gpu/*.c") if path.stem != "hip"),
    )
    make("c++", "fake-kernels-reduce.so", _root / "tests/gpu-kernels/reduce_on_host.cc")
    return make(
        "c++",
        "fake_device.so",
        *["-std=c++20", Path(__file__).with_suffix(".cxx"), driver],
        *(f"-isystem{path}" for path in cpp_extension.include_paths()),
        *(f"{cpp_extension.TORCH_LIB_PATH}/lib{name}.so" for name in ("c10", "torch_cpu")),
    )


def start(path):
    """In a rank, before it joins."""
    global _library
    _library = ctypes.CDLL(path)
    _library.fake_stall.restype = ctypes.POINTER(ctypes.c_uint32)
    _library.fake_start()
    sys.modules["torch.privateuseone"] = types.ModuleType("privateuseone")


def admit():
    """Has the default group take tensors on DEVICE."""
    world = dist.group.WORLD
    backend = world._get_backend(torch.device("cpu"))
    world._register_backend(DEVICE, dist.ProcessGroup.BackendType.CUSTOM, backend)


@contextmanager
def stream(number):
    """Makes one of the streams 1 to 3 current, in place of the default one."""
    _library.fake_use_stream(number)
    yield
    _library.fake_use_stream(0)


def stall():
    """Stalls the current stream, and gives the function that lets it go on."""
    word = _library.fake_stall()
    return lambda: word.__setitem__(0, 1)


def wedge():
    """From now on no copy starts while a stream waits, as while CUDA loads a kernel."""
    _library.fake_gpu_inject(WEDGED)


def blocks():
    return _library.fake_blocks()


def stray_contexts():
    return _library.fake_stray_contexts()


def has_context(index):
    flags, active = ctypes.c_uint(), ctypes.c_int()
    _library.cuDevicePrimaryCtxGetState(index, ctypes.byref(flags), ctypes.byref(active))
    return bool(active.value)
