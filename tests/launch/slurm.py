"""Starts Slurm on the hosts of cluster.py."""

import os
import subprocess
from pathlib import Path

import cluster
from common import skip_file

CONFIGURATION = """
ClusterName=test
SlurmctldHost=head
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={work}/munge
PluginDir={plugins}
PlugStackConfig=/dev/null
MailProg=/bin/true
StateSaveLocation={work}
SlurmdSpoolDir={work}/%n
SlurmctldPidFile={work}/head.pid
SlurmdPidFile={work}/%n.pid
SlurmctldLogFile={work}/head.log
SlurmdLogFile={work}/%n.log
TmpFS={work}/%n
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
MpiDefault=none
NodeName=node[1-2] CPUs=8
PartitionName=all Nodes=ALL Default=YES
"""


def idle_nodes():
    command = ["sinfo", "--noheader", "--Node", "--states=idle", "--responding", "--format=%N"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()


def start():
    work = cluster.folder()
    controller, daemon, step_daemon = (
        cluster.find(f"{name}-wlm", name) for name in ("slurmctld", "slurmd", "slurmstepd")
    )
    if Path("/proc/self/setgroups").read_text().strip() == "deny":
        skip_file("slurmd needs the real root user")
    plugins = next(cluster.find("srun").parents[1].glob("lib/*/slurm-wlm"))
    (work / "slurm.conf").write_text(CONFIGURATION.format(work=work, plugins=plugins))
    os.environ["SLURM_CONF"] = str(work / "slurm.conf")

    subprocess.run([cluster.find("mungekey"), "--keyfile", work / "munge.key"], check=True)
    files = [f"--{kind}-file={work}/munge.{kind}" for kind in ("key", "pid", "log", "seed")]
    munged = [cluster.find("munged"), "--force", f"--socket={work}/munge", *files]
    subprocess.run(munged, check=True, stderr=subprocess.DEVNULL)
    subprocess.run([controller], check=True)
    for node in cluster.NODES:
        subprocess.run([*cluster.on(node), daemon, "-d", step_daemon], check=True)
    cluster.wait_until(lambda: len(idle_nodes()) == len(cluster.NODES), "Slurm's nodes")
