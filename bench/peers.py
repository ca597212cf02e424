"""The libraries that bench/compare sets against weft: how each is installed, linked and started."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

import open_mpi
from outcomes import Setting
from programs import CORES, SOURCE, CompareError, install_from_conda, run


class Peer(ABC):
    name: str

    def __init__(self, build: Path, prefix: Path) -> None:
        self.prefix = prefix.resolve()
        self.program = build / f"bench/grid-{self.name}"
        self.sources = [SOURCE / "bench/library_mpi.c", build / "bench/libweft_grid.a"]

    def suits(self, setting: Setting) -> bool:
        return True

    @abstractmethod
    def version(self) -> str: ...

    @abstractmethod
    def command(self, setting: Setting) -> list[object]: ...


class OpenMpi(Peer):
    name = "openmpi"

    def __init__(self, build: Path, prefix: Path | None) -> None:
        super().__init__(build, prefix or open_mpi.install(build))
        open_mpi.link(self.prefix, self.sources, self.program)

    def version(self) -> str:
        return open_mpi.version(self.prefix)

    def launch(self, setting: Setting, **parameters: object) -> list[object]:
        launcher = open_mpi.launcher(
            self.prefix,
            setting.ranks,
            tcp=setting.tcp,
            bind_to="none",
            mpi_yield_when_idle=int(setting.ranks > CORES),
            **parameters,
        )
        return [*launcher, self.program]

    def command(self, setting: Setting) -> list[object]:
        return self.launch(setting)


class Ucc(OpenMpi):
    """UCC's collectives and UCX's messages, under Open MPI's interface."""

    name = "ucc"

    def __init__(self, build: Path, prefix: Path | None) -> None:
        super().__init__(build, prefix)
        # Open MPI would use its own collectives without a word.
        if "mca:coll:ucc:" not in run([self.prefix / "bin/ompi_info", "--parsable"]):
            raise CompareError(f"the Open MPI in {self.prefix} lacks UCC; leave ucc out of --peers")

    def version(self) -> str:
        ucc, ucx = (
            re.findall(r"\d+\.\d+\.\d+", run([self.prefix / "bin" / tool, "-v"]))[0]
            for tool in ("ucc_info", "ucx_info")
        )
        return f"{ucc} on UCX {ucx}"

    def command(self, setting: Setting) -> list[object]:
        transports = ["env", "UCX_TLS=tcp,self"] if setting.tcp else []
        return transports + self.launch(
            setting,
            pml="ucx",
            pml_ucx_tls="any",
            pml_ucx_devices="any",
            coll_ucc_enable=1,
            coll_ucc_priority=100,
        )


class Mpich(Peer):
    name = "mpich"

    def __init__(self, build: Path, prefix: Path | None) -> None:
        super().__init__(
            build, prefix or install_from_conda(build / "bench/mpich", ["mpich=5.0.2"])
        )
        compiler = self.prefix / "bin/mpicc"
        if not compiler.exists():
            raise CompareError(f"there is no {compiler}; --mpich needs MPICH's prefix")
        run_path = f"-Wl,-rpath,{self.prefix}/lib"
        run([compiler, "-O2", *self.sources, run_path, "-o", self.program], MPICH_CC="cc")

    def suits(self, setting: Setting) -> bool:
        """It never yields, so ranks that share a core wait out each other's time slices."""
        return setting.ranks <= CORES

    def version(self) -> str:
        return run([self.prefix / "bin/mpichversion", "--version"]).split()[-1]

    def command(self, setting: Setting) -> list[object]:
        tcp = ["MPIR_CVAR_NOLOCAL=1", "FI_PROVIDER=tcp", "UCX_TLS=tcp,self"] if setting.tcp else []
        launcher = [self.prefix / "bin/mpiexec", "-hosts", "127.0.0.1", "-iface", "lo"]
        return ["env", "HWLOC_COMPONENTS=-gl", *tcp, *launcher, "-n", setting.ranks, self.program]


PEERS: dict[str, Callable[[Path, Path | None], Peer]] = {
    "openmpi": OpenMpi,
    "mpich": Mpich,
    "ucc": Ucc,
}
