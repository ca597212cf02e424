"""Running the programs that a benchmark compares."""

import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
CORES = 2
# Runs the command that follows where no packet can leave, for peers that listen on every address.
LOOPBACK_ONLY = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


class CompareError(Exception):
    pass


def run(command: Sequence[object], limit: float | None = None, **variables: str) -> str:
    words = [str(word) for word in command]
    with subprocess.Popen(
        words,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=limit)
        finally:
            process.terminate()  # unlike a kill, this lets a launcher end its ranks
    if process.returncode != 0:
        raise CompareError(f"{output}exit code {process.returncode} from: {' '.join(words)}")
    return output


def exit_on_error(name: str, main: Callable[[], None]) -> None:
    try:
        main()
    except (CompareError, OSError, RuntimeError, subprocess.SubprocessError) as error:
        sys.exit(f"{name}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def build_weft() -> Path:
    progress("Building weft")
    run([SOURCE / "scripts/build"])
    return SOURCE / "build"


def install_from_conda(prefix: Path, packages: list[str]) -> Path:
    done = prefix / ".packages"
    if not done.exists() or done.read_text().split() != packages:
        if not shutil.which("micromamba"):
            raise CompareError("install micromamba, or name each peer's prefix (see --help)")
        progress(f"Installing {' '.join(packages)} in {prefix}")
        channel = ["--override-channels", "--channel", "conda-forge"]
        run(["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, *channel, *packages])
        done.write_text(" ".join(packages))
    return prefix


def pick_cpus() -> list[int]:
    """One CPU on each of two cores."""
    cores: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text(), cpu)
    cpus = list(cores.values())[:CORES]
    if len(cpus) < CORES:  # a small virtual machine: two threads of one core
        cpus = sorted(os.sched_getaffinity(0))[:CORES]
    if len(cpus) < CORES:
        raise CompareError(f"the comparison needs {CORES} CPUs")
    return cpus


def cpu_model() -> str:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()
