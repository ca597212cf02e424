"""Hosts made of namespaces, with no way out: `head`, where the test runs, `node1` and `node2`.

Whatever a test starts in them ends with it, since it is the first process of a PID namespace.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from common import BUILD, SOURCE, TIME_LIMIT, ToolTest, skip_file

PROBE = BUILD / "tests/bin/launch-probe"
UNPACKED = SOURCE / "build-launchers/usr"
ADDRESSES = {"head": "10.0.0.254", "node1": "10.0.0.1", "node2": "10.0.0.2"}
NODES = ("node1", "node2")
LAUNCHERS_VARIABLES = re.compile(r"(SLURM|OMPI|PMIX?|MPI|MASTER|TORCHELASTIC)_|RANK$|WORLD_SIZE$")
UNSHARE = ["unshare", "--net", "--mount", "--uts", "--pid", "--mount-proc", "--kill-child"]
INSIDE = "TEST_CLUSTER_FOLDER"


def folder():
    return Path(os.environ[INSIDE])


def shell(command):
    subprocess.run(["sh", "-ec", command], check=True)


def on(node):
    """What to put before a command to run it on a node."""
    return ["nsenter", f"--net={folder()}/{node}.net", f"--uts={folder()}/{node}.uts"]


def wait_until(condition, what):
    deadline = time.monotonic() + TIME_LIMIT
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)


def find(*names, remedy="run scripts/unpack-launchers"):
    """The first of these programs that there is. If none, skips the file, from its set-up."""
    for name in names:
        if path := shutil.which(name):
            return Path(path)
    return skip_file(f"there is no {names[0]}; {remedy}")


def prepare_environment(work):
    for name in list(filter(LAUNCHERS_VARIABLES.match, os.environ)):
        del os.environ[name]
    libraries = [*UNPACKED.glob("lib/*-linux-*"), *UNPACKED.glob("lib/*/slurm-wlm")]
    programs = [UNPACKED / "bin", UNPACKED / "sbin", os.environ["PATH"], "/usr/sbin", "/sbin"]
    os.environ.update(
        {INSIDE: work},
        TMPDIR=work,
        PATH=":".join(map(str, programs)),
        LD_LIBRARY_PATH=":".join(map(str, libraries)),
        HWLOC_COMPONENTS="-gl,-opencl",  # or hwloc looks for X servers and loads drivers
        OMPI_ALLOW_RUN_AS_ROOT="1",
        OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
        OMPI_MCA_pml="ob1",
        OMPI_MCA_btl="self,tcp",
        UCX_TLS="self,posix",  # over its TCP, MPICH 4.0 hangs in MPI_Finalize
        FI_PROVIDER="tcp",
    )


def make_hosts():
    names = "".join(f"{address} {name}\n" for name, address in ADDRESSES.items())
    (folder() / "hosts").write_text(f"127.0.0.1 localhost\n{names}")
    shell(f"""mount --bind {folder()}/hosts /etc/hosts; hostname head; ip link set lo up
        ip link add name eth0 up type bridge; ip address add {ADDRESSES["head"]}/24 dev eth0""")
    for node in NODES:
        net, uts = (folder() / f"{node}.{kind}" for kind in ("net", "uts"))
        shell(f"""touch {net} {uts}; unshare --net={net} --uts={uts} hostname {node}
            ip link add name {node} up master eth0 type veth peer name eth0 netns {net}
            nsenter --net={net} sh -ec 'ip link set lo up; ip link set eth0 up
                ip address add {ADDRESSES[node]}/24 dev eth0'""")


def main():
    """Runs the calling file's tests on `head`."""
    if INSIDE in os.environ:
        make_hosts()
        unittest.main()
    with tempfile.TemporaryDirectory() as work:
        prepare_environment(work)
        unshare = UNSHARE + (["--map-root-user"] if os.getuid() else [])
        trial = [*unshare, "ip", "link", "add", "name", "a", "type", "veth", "peer", "name", "b"]
        if subprocess.run(trial, check=False).returncode != 0:
            skip_file("needs iproute2, and the right to make namespaces")
        # A shell comes first, to reap the daemons that lose their parents.
        command = [*unshare, "sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-B", *sys.argv]
        sys.exit(subprocess.run(command, check=False).returncode)


def reports(*hosts, times=1):
    """What the probes of a job print, sorted, if its ranks are on these hosts."""
    reach = "loopback" if len(set(hosts)) == 1 else "network"
    return sorted(
        times * [f"rank {r} of {len(hosts)} on {host} {reach}" for r, host in enumerate(hosts)]
    )


class LaunchTest(ToolTest):
    def check_output(self, stdout, expected):
        self.assertEqual(sorted(re.findall(r"^rank \d+ of .*", stdout, re.MULTILINE)), expected)

    def launch(self, expected, *command, by="", **settings):
        """Runs a job and gives its standard error. It must meet `by` a ticket or by variables."""
        settings = {"WEFT_INIT_TIMEOUT": "60", "WEFT_LOG": "info" if by else "warn"} | settings
        result = self.call(*command, **settings)
        self.check_output(result.stdout, expected)
        if by:
            self.assertEqual(set(re.findall(r"meets at .* by its (\w+)", result.stderr)), {by})
        return result.stderr

    def finish(self, process, code=0):
        stdout, stderr = process.communicate(timeout=TIME_LIMIT)
        self.assertEqual(process.returncode, code, f"{process.args}\n{stdout}\n{stderr}")
        return stdout, stderr

    def check_overlapping_jobs(self, expected, launcher, rank_variable):
        """Each job's rank 0 starts only once both jobs have another rank in init."""
        flags = self.folder()
        script = f"""
            if [ ${rank_variable} = 0 ]; then
                until [ -e {flags}/1 -a -e {flags}/2 ]; do sleep 0.02; done
            fi
            touch {flags}/$TEST_JOB; exec {PROBE}"""
        jobs = [self.start(*launcher, "sh", "-c", script, settings={"TEST_JOB": n}) for n in "12"]
        for job in jobs:
            self.check_output(self.finish(job)[0], expected)
