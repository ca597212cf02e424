"""Runs the tools as a user would. ctest sets TEST_BUILD_DIR, TEST_SANITIZE and CC."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["TEST_BUILD_DIR"])
SANITIZE = os.environ.get("TEST_SANITIZE", "")
RUN, BENCH, INFO, TUNE = (BUILD / f"bin/weft-{name}" for name in ("run", "bench", "info", "tune"))
NETS = ("shm", "socket")
TIME_LIMIT = 120
EXIT_SKIPPED = 77


def environment(settings):
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("WEFT_", "NCCL_"))}
    return clean | settings


def skip_file(reason):
    print(f"skipped: {reason}")
    sys.exit(EXIT_SKIPPED)


def can_shape():
    trial = (
        "PATH=$PATH:/usr/sbin:/sbin; ip link add name trial type bridge && "
        "ip link add name near type veth peer name far && "
        "tc qdisc add dev near root tbf rate 1gbit burst 1m latency 1ms"
    )
    return subprocess.run(["unshare", "-rnm", "sh", "-c", trial], check=False).returncode == 0


class ToolTest(unittest.TestCase):
    def call(self, *command, code=0, stdin="", stdout=subprocess.PIPE, **settings):
        result = subprocess.run(
            [str(word) for word in command],
            env=environment(settings),
            input=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            timeout=TIME_LIMIT,
        )
        self.assertEqual(result.returncode, code, f"{command}\n{result.stdout}\n{result.stderr}")
        self.assertNotIn("Sanitizer", result.stderr)
        return result

    def start(self, *command, settings=None, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [str(word) for word in command],
            env=environment(settings or {}),
            text=True,
            **pipes | options,
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def folder(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def check_help_and_version(self, tool):
        self.assertRegex(self.call(tool, "--help").stdout, f"^Usage: .*{tool.name}")
        self.assertRegex(self.call(tool, "--version").stdout, rf"^{tool.name} \d+\.\d+\.\d+\n$")
        with Path("/dev/full").open("w") as full:
            self.assertIn("could not write", self.call(tool, "--help", code=1, stdout=full).stderr)

    def check_usage_errors(self, tool, cases):
        for arguments, complaint in cases.items():
            with self.subTest(arguments):
                result = self.call(tool, *arguments.split(), code=2)
                self.assertIn(complaint, result.stderr)
                self.assertEqual(result.stdout, "")
