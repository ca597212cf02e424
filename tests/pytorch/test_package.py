"""What pip has installed, in processes of its own."""

import json
import statistics
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

import torch
import weft_torch
from jobs import run_program

BIN = Path(sysconfig.get_path("scripts"))


def test_torchrun_with_a_restart_and_an_exit_without_destroy():
    program = Path(__file__).with_name("elastic_program.py")
    launcher = [BIN / "torchrun", "--nproc-per-node=2", "--max-restarts=1"]
    result = run_program(*launcher, "--master-addr=127.0.0.1", program)
    assert result.returncode == 0, result.stderr
    lines = sorted(result.stdout.splitlines())
    assert lines == ["at exit: 2"] * 2 + ["attempt 0: 2"] * 2 + ["attempt 1: 2"] * 2
    assert "weft:" not in result.stderr


def test_another_pytorch_is_refused():
    program = "import torch; torch.__version__ = '2.99.0'; import weft_torch"
    error = run_program(sys.executable, "-c", program).stderr
    assert f"built for PyTorch {torch.__version__}, but this is 2.99.0" in error


def test_the_tools_run_with_the_plugins_inside(tmp_path):
    info = run_program(BIN / "weft-info", cwd=tmp_path)
    assert info.returncode == 0 and "socket" in info.stdout, info.stderr
    version = run_program(BIN / "weft-run", "--version").stdout
    assert version.split()[-1] == weft_torch.__version__
    bench = run_program(BIN / "weft-run", "-n", 2, BIN / "weft-bench", "allreduce", "--sizes", 8)
    assert bench.returncode == 0 and "allreduce" in bench.stdout, bench.stderr


def test_every_tool_has_a_command():
    tools = {tool.name for tool in Path(weft_torch.__file__).with_name("bin").iterdir()}
    commands = metadata.distribution("weft-torch").entry_points.select(group="console_scripts")
    assert tools == commands.names


def test_the_benchmarks_ratios_follow_from_its_rounds():
    bench = Path(__file__).parents[2] / "bench/pytorch"
    options = ["--sizes", "64K", "--width", 16, "--rounds", 1, "--ms", 1, "--json"]
    result = run_program(sys.executable, bench, "--python", sys.executable, *options)
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert (report["format"], report["format_version"]) == ("weft-pytorch", 1)
    rounds = [cell["rounds_us"] for cell in report["cells"]]
    ratios = [times["gloo"][0] / times["weft"][0] for times in rounds]
    assert len(ratios) == 6 and report["summary"]["weft"]["worst_ratio"] == min(ratios)
    assert report["summary"]["weft"]["grid_mean"] == statistics.geometric_mean(ratios)
