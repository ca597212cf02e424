"""Installing Open MPI, and building and launching programs with it."""

import shutil
from pathlib import Path

from programs import CompareError, progress, run

PACKAGE = "openmpi=5.0.11"


def install(build: Path) -> Path:
    prefix = build / "bench/openmpi"
    if not (prefix / "bin/mpirun").exists():
        if not shutil.which("micromamba"):
            raise CompareError("install micromamba, or name an Open MPI with --mpi PREFIX")
        progress(f"Installing {PACKAGE} in {prefix}")
        channel = ["--override-channels", "--channel", "conda-forge"]
        run(["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, *channel, PACKAGE])
    return prefix


def link(prefix: Path, sources: list[Path], program: Path) -> None:
    if not (prefix / "bin/mpicc").exists():
        raise CompareError(f"there is no {prefix}/bin/mpicc; --mpi needs Open MPI's prefix")
    run([prefix / "bin/mpicc", "-O2", *sources, "-o", program], OMPI_CC="cc")


def version(prefix: Path) -> str:
    return run([prefix / "bin/mpirun", "--version"]).splitlines()[0].split()[-1]


def launcher(
    prefix: Path, ranks: int, *, tcp: bool = False, bind_to: str = "none", **parameters: object
) -> list[object]:
    shared_memory = "vader" if version(prefix).startswith("4.") else "sm"
    transport = {
        "pml": "ob1",
        "btl": "self,tcp" if tcp else f"self,{shared_memory}",
        "btl_tcp_if_include": "lo",
    }
    command: list[object] = ["env", "HWLOC_COMPONENTS=-gl"]  # or hwloc looks for X servers
    command += [prefix / "bin/mpirun", "-n", ranks, "--bind-to", bind_to]
    command += ["--oversubscribe", "--allow-run-as-root"]
    for name, value in (transport | parameters).items():
        command += ["--mca", name, value]
    return command
