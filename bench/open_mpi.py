"""Installing Open MPI, and building and launching programs with it."""

from pathlib import Path

from programs import CompareError, install_from_conda, run


def install(build: Path) -> Path:
    return install_from_conda(build / "bench/openmpi", ["openmpi=5.0.11", "ucc=1.8", "ucx=1.22"])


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
