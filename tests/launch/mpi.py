"""The two kinds of MPI. TEST_OPEN_MPI and TEST_MPICH name the prefixes of other releases."""

import functools
import os
import subprocess
from pathlib import Path

from cluster import UNPACKED, find, folder
from common import BUILD, SANITIZE, SOURCE


def open_mpi(name):
    prefix = os.environ.get("TEST_OPEN_MPI")
    return find(f"{prefix}/bin/{name}" if prefix else f"{name}.openmpi", remedy="install Open MPI")


def mpirun():
    return [open_mpi("mpirun"), "--oversubscribe", "--bind-to", "none"]


def hydra():
    prefix = os.environ.get("TEST_MPICH")
    return [find(f"{prefix}/bin/mpiexec.hydra" if prefix else "mpiexec.hydra")]


def build_probe(name, compiler, *libraries):
    program = folder() / name
    options = ["-D_GNU_SOURCE", "-DWITH_MPI", f"-I{SOURCE}/api", "-o", program]
    options += [f"-fsanitize={SANITIZE}"] if SANITIZE else []
    weft = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lweft"]
    source = Path(__file__).with_name("probe.c")
    subprocess.run([*compiler, *options, source, *weft, *libraries], check=True)
    return program


@functools.cache
def open_mpi_probe():
    return build_probe("open-mpi-probe", ["env", f"OMPI_CC={os.environ['CC']}", open_mpi("mpicc")])


@functools.cache
def mpich_probe():
    """Not with mpicc, which knows only where it was meant to be installed."""
    prefix = hydra()[0].parents[1]
    headers = [*prefix.glob("include/*/mpich"), prefix / "include"]
    libraries = [*UNPACKED.glob("lib/*-linux-*")] if prefix == UNPACKED else [prefix / "lib"]
    flags = [f"-I{path}" for path in headers]
    flags += [flag for path in libraries for flag in (f"-L{path}", f"-Wl,-rpath,{path}")]
    return build_probe("mpich-probe", [os.environ["CC"], *flags], "-lmpich")
