"""PyTorch's torchrun, from TEST_TORCHRUN or else from PATH."""

import os

import cluster
import slurm
from cluster import NODES, PROBE, LaunchTest, on, reports

SPREAD = reports("node1", "node1", "node2", "node2")


def torchrun(*options):
    name = os.environ.get("TEST_TORCHRUN", "torchrun")
    program = cluster.find(name, remedy="name PyTorch's in TEST_TORCHRUN")
    return [program, "--no-python", "--nproc-per-node=2", *options]


def setUpModule():
    torchrun()
    slurm.start()


class OneHost(LaunchTest):
    def test_a_restart_after_a_worker_dies_while_the_other_is_in_init(self):
        script = f"""
            [ $TORCHELASTIC_RESTART_COUNT$RANK != 01 ] || {{ sleep 0.5; exit 1; }}
            TEST_JOB=$TORCHELASTIC_RESTART_COUNT exec {PROBE} join leave join"""
        command = [*torchrun("--standalone", "--max-restarts=1"), "sh", "-c", script]
        self.launch(reports("head", "head", times=2), *command, by="variables", WEFT_NET="socket")


class Hosts(LaunchTest):
    def test_a_restart_that_only_one_agent_counts(self):
        """node2's agent follows node1's into a new round, with its own count still at 0."""
        flags = self.folder()
        script = f"""
            if [ ! -e {flags}/$(hostname)$LOCAL_RANK ]; then
                touch {flags}/$(hostname)$LOCAL_RANK
                until [ $(ls {flags} | wc -l) = 4 ]; do sleep 0.02; done
                [ $(hostname) = node2 ] || exit 1
            fi
            exec {PROBE}"""
        meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=node1:29400", "--rdzv-id=test"]
        command = [*torchrun("--nnodes=2", "--max-restarts=1", *meeting), "sh", "-c", script]
        agents = [self.start(*on(node), *command) for node in NODES]
        self.check_output("".join(self.finish(agent)[0] for agent in agents), SPREAD)

    def test_inside_srun(self):
        inner = " ".join(map(str, torchrun("--nnodes=2", "--master-addr=node1")))
        script = f"exec {inner} --node-rank=$SLURM_PROCID {PROBE}"
        self.launch(SPREAD, "srun", "--nodes=2", "--mpi=pmix", "sh", "-c", script, by="variables")


if __name__ == "__main__":
    cluster.main()
