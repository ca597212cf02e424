"""srun, and other launchers inside Slurm's allocations."""

import shlex

import cluster
import mpi
import slurm
from cluster import PROBE, LaunchTest, reports
from common import RUN

ONE_NODE = ["srun", "--nodelist=node2", "--nodes=1"]
TWO_NODES = ["--nodes=2", "--ntasks=4", "--ntasks-per-node=2"]
SPREAD = reports("node1", "node1", "node2", "node2")
MEETS_BY = {"none": "variables", "pmi2": "variables", "pmix": "ticket"}
NO_SECRET = "WEFT_SECRET is not set"


def setUpModule():
    mpi.mpirun()
    mpi.hydra()
    slurm.start()


class Srun(LaunchTest):
    def test_one_node_stays_on_loopback(self):
        for kind, by in MEETS_BY.items():
            with self.subTest(kind):
                command = [*ONE_NODE, "-n2", f"--mpi={kind}", PROBE]
                self.launch(reports("node2", "node2"), *command, by=by, WEFT_NET="socket")

    def test_two_nodes_with_further_inits(self):
        for kind, by in MEETS_BY.items():
            with self.subTest(kind):
                command = ["srun", *TWO_NODES, f"--mpi={kind}", PROBE, "join", "join"]
                errors = self.launch(sorted(SPREAD * 2), *command, by=by)
                self.assertEqual(NO_SECRET in errors, by == "variables")

    def test_a_secret_and_a_range_of_ports(self):
        settings = {"WEFT_SECRET": "open sesame", "WEFT_PORT_RANGE": "50000-50003"}
        errors = self.launch(SPREAD, "srun", *TWO_NODES, PROBE, by="variables", **settings)
        self.assertRegex(errors, "meets at port 5000[0-3] of node1")
        self.assertNotIn(NO_SECRET, errors)

    def test_a_heterogeneous_step(self):
        command = ["salloc", *TWO_NODES, "srun", "-N1", "-n1", PROBE, ":", "-N1", "-n2", PROBE]
        self.launch(reports("node1", "node2", "node2"), *command)

    def test_two_steps_of_one_job_at_once(self):
        granted = self.call("salloc", "--no-shell", *TWO_NODES).stderr
        job = granted.split("Granted job allocation ")[1].split()[0]
        self.addCleanup(self.call, "scancel", job)
        step = ["srun", f"--jobid={job}", "--overlap", *TWO_NODES]
        self.check_overlapping_jobs(SPREAD, step, "SLURM_PROCID")

    def test_survivors_go_on(self):
        expected = sorted(SPREAD + reports("node1", "node1", "node2"))
        srun = ["srun", *TWO_NODES, "--mpi=none", "--kill-on-bad-exit=0"]
        self.check_output(
            self.call(*srun, PROBE, "join", "lose-last-rank", code=137).stdout, expected
        )

    def test_beside_mpi(self):
        for kind, probe in ("pmix", mpi.open_mpi_probe()), ("pmi2", mpi.mpich_probe()):
            for order in ("mpi-init", "join"), ("join", "mpi-init"):
                with self.subTest((kind, order)):
                    command = ["srun", "--nodes=2", f"--mpi={kind}", probe, *order]
                    self.launch(reports("node1", "node2"), *command, "mpi-compare", "mpi-finalize")


class Nesting(LaunchTest):
    def test_a_batch_script(self):
        commands = {
            (PROBE,): reports("node1"),
            ("srun", PROBE): SPREAD,
            (RUN, "-n", 3, PROBE): reports("node1", "node1", "node1"),
            (*mpi.mpirun(), PROBE): SPREAD,
            (*mpi.hydra(), PROBE): SPREAD,
        }
        work = self.folder()
        lines = [f"{shlex.join(map(str, words))} >{n} 2>&1" for n, words in enumerate(commands)]
        script = "\n".join(["#!/bin/sh", *lines, "touch done"])
        self.call("sbatch", *TWO_NODES, f"--chdir={work}", stdin=script, WEFT_INIT_TIMEOUT="20")
        cluster.wait_until((work / "done").exists, "the batch script")
        for n, (words, expected) in enumerate(commands.items()):
            output = (work / str(n)).read_text()
            with self.subTest(words, output=output):
                self.check_output(output, expected)
                self.assertEqual("Slurm has allotted 4 tasks" in output, n == 0)

    def test_a_batch_script_that_a_task_submitted(self):
        work = self.folder()
        sbatch = f"sbatch --wrap '{PROBE} >out 2>&1; touch done'"
        command = ["sh", "-c", f"[ $SLURM_PROCID = 0 ] || {sbatch}"]
        self.call(*ONE_NODE, "-n2", f"--chdir={work}", *command, WEFT_INIT_TIMEOUT="5")
        cluster.wait_until((work / "done").exists, "the batch script")
        self.assertRegex((work / "out").read_text(), "rank 0 of 1 on")

    def test_launchers_inside_a_step(self):
        expected = sorted(reports("node1", "node1") + reports("node2", "node2"))
        for kind, inner in (
            ("pmix", [RUN]),
            ("pmi2", [*mpi.hydra(), "-hosts", "localhost", "-launcher", "fork"]),
        ):
            with self.subTest(inner):
                self.launch(expected, "srun", "--nodes=2", f"--mpi={kind}", *inner, "-n", 2, PROBE)

    def test_mpirun_across_nodes_from_inside_a_step(self):
        step = ["salloc", *TWO_NODES, "srun", "--overlap", "--preserve-env", "-N1", "-n1"]
        for inner in mpi.mpirun(), mpi.hydra():
            with self.subTest(inner):
                self.launch(SPREAD, *step, *inner, "-n", 4, PROBE)

    def test_srun_inside_other_launchers(self):
        for outer in [RUN], mpi.mpirun(), mpi.hydra():
            with self.subTest(outer):
                self.launch(SPREAD, *outer, "-n", 1, "srun", *TWO_NODES, PROBE)


if __name__ == "__main__":
    cluster.main()
