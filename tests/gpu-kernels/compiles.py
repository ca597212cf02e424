"""Usage: compiles.py ptxas|nvrtc|amd|hiprtc FILE [TOOL...]

Compiles the kernels with a vendor's real tools, which need no GPU, and checks the result."""

import ctypes
import re
import subprocess
import sys
import tempfile
from pathlib import Path

KERNELS = 14
# With more, too few of an H100's threads are resident to keep its memory busy.
MOST_REGISTERS = 64


def run(*command, text=None):
    result = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


def each_kernel(pattern, text):
    numbers = [int(number) for number in re.findall(pattern, text)]
    assert len(numbers) >= KERNELS, f"{pattern} is missing from:\n{text[-2000:]}"
    return numbers


def check_ptx(ptx, ptxas):
    for name in ("float32", "bfloat16"):
        body = ptx.split(f".entry weft_reduce_{name}(")[1].split(".entry")[0]
        for access in ("ld", "st"):
            assert re.search(rf"{access}\.global\.v4\.[ub]32", body), f"{name} has no wide {access}"
    assert not re.search(r"\.ftz|\.approx|div\.full", ptx), "the arithmetic is not IEEE 754's"
    with tempfile.NamedTemporaryFile("w", suffix=".ptx") as file:
        file.write(ptx)
        file.flush()
        report = run(ptxas, "-v", "-arch=sm_90", file.name, "-o", "/dev/null")
    assert max(each_kernel(r"(\d+) bytes stack frame", report)) == 0, report
    assert max(each_kernel(r"Used (\d+) registers", report)) <= MOST_REGISTERS, report


def compile_at_run_time(prefix, path, source, option, product):
    library = ctypes.CDLL(path)
    program = ctypes.c_void_p()

    def call(name, *arguments):
        return getattr(library, prefix + name)(*arguments)

    def get(what):
        size = ctypes.c_size_t()
        assert call(f"Get{what}Size", program, ctypes.byref(size)) == 0
        buffer = ctypes.create_string_buffer(size.value + 1)
        assert call(f"Get{what}", program, buffer) == 0
        return buffer

    assert call("CreateProgram", ctypes.byref(program), source.encode(), b"k", 0, None, None) == 0
    failed = call("CompileProgram", program, 1, (ctypes.c_char_p * 1)(option.encode()))
    assert not failed, get("ProgramLog").value.decode()
    return get(product)


def check_nvrtc(source, nvrtc, ptxas):
    ptx = compile_at_run_time("nvrtc", nvrtc, source, "--gpu-architecture=compute_90", "PTX")
    check_ptx(ptx.value.decode(), ptxas)


def check_hiprtc(source, hiprtc):
    code = compile_at_run_time("hiprtc", hiprtc, source, "--offload-arch=gfx942", "Code").raw
    assert len(set(re.findall(rb"weft_reduce_\w+\.kd", code))) == KERNELS
    # The metadata is MessagePack, where a small number is one byte.
    assert set(re.findall(rb"(?s)\.private_segment_fixed_size(.)", code)) == {b"\0"}


def check_amd(source, clang):
    options = "-x hip --offload-arch=gfx90a --cuda-device-only -nogpuinc -nogpulib -O3 -S -o - -"
    assembly = run(clang, "-Wall", "-Wextra", "-Werror", *options.split(), text=source)
    assert max(each_kernel(r"\.private_segment_fixed_size: *(\d+)", assembly)) == 0
    assert set(each_kernel(r"\.amdhsa_float_denorm_mode_32 (\d)", assembly)) == {3}
    assert "global_load_dwordx4" in assembly
    assert "global_store_dwordx4" in assembly


def main(check, file, *tools):
    for path in (file, *tools):
        if not Path(path).is_file():
            print(f"skipped: {path} is missing")
            sys.exit(77)
    checks = {"ptxas": check_ptx, "nvrtc": check_nvrtc, "amd": check_amd, "hiprtc": check_hiprtc}
    checks[check](Path(file).read_text(), *tools)


main(*sys.argv[1:])
