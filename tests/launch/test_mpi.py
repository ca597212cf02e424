"""Open MPI's mpirun and MPICH's Hydra."""

import json
import unittest

import cluster
import mpi
from cluster import PROBE, LaunchTest, reports
from common import BENCH, INFO, RUN, SANITIZE

PAIR = reports("head", "head")
SPREAD = reports("node1", "node1", "node2")


def remote_shell():
    """Takes the place of ssh, and like it begins with a new environment."""
    script = cluster.folder() / "remote-shell"
    script.write_text(f"""#!/bin/sh
        node=$1; shift
        exec {" ".join(cluster.on("$node"))} env -i HOME="$HOME" PATH="$PATH" TMPDIR="$TMPDIR" \\
            LD_LIBRARY_PATH="$LD_LIBRARY_PATH" HWLOC_COMPONENTS="$HWLOC_COMPONENTS" sh -c "$*"
        """)
    script.chmod(0o755)
    return script


class EitherMpi:
    def test_one_host_stays_on_loopback(self):
        self.launch(PAIR, *self.local(2), PROBE, by="ticket", WEFT_NET="socket")

    def test_two_hosts_need_no_root_and_no_secret(self):
        self.assertNotIn("weft: warning", self.launch(SPREAD, *self.spread(), PROBE))

    def test_further_inits_and_a_fork(self):
        steps = ["join", "fork", "leave", "join", "join"]
        self.launch(reports("node1", "node1", "node2", times=3), *self.spread(), PROBE, *steps)

    def test_two_jobs_at_once(self):
        self.check_overlapping_jobs(PAIR, self.local(2), self.rank_variable)

    def test_init_can_be_tried_again_after_a_timeout(self):
        flag = self.folder() / "timed-out"
        script = f"""
            [ ${self.rank_variable} = 1 ] || exec {PROBE} time-out 'touch {flag}' join
            until [ -e {flag} ]; do sleep 0.02; done; exec {PROBE}"""
        errors = self.launch(PAIR, *self.local(2), "sh", "-c", script)
        self.assertRegex(errors, r"timed out after 0.2 s .* some of the 2 ranks .* never joined")

    def test_another_secret_is_refused_at_once(self):
        script = f"WEFT_SECRET=${self.rank_variable} WEFT_INIT_TIMEOUT=1 {PROBE}; true"
        self.assertIn("WEFT_SECRET differs", self.stderr_of(*self.local(2), "sh", "-c", script))

    def stderr_of(self, *command):
        return self.start(*command).communicate(timeout=cluster.TIME_LIMIT)[1]

    @unittest.skipIf(SANITIZE, "MPI leaks")
    def test_beside_mpi(self):
        for steps in (
            "mpi-init join mpi-compare leave mpi-finalize",
            "join mpi-init mpi-compare mpi-finalize",
        ):
            with self.subTest(steps):
                self.launch(SPREAD, *self.spread(), self.mpi_probe(), *steps.split())

    def test_the_innermost_of_it_and_weft_run_wins(self):
        alone = reports("head")
        self.launch(sorted(alone * 2), *self.local(2), RUN, "-n", 1, PROBE)
        self.launch(PAIR, RUN, "-n", 1, *self.local(2), PROBE)

    def test_given_settings_win(self):
        self.launch(reports("head", times=2), *self.local(2), PROBE, WEFT_SIZE="1")

    def test_weft_info_meets_nobody(self):
        script = f"[ ${self.rank_variable} = 0 ] || {INFO} --json"
        settings = json.loads(self.call(*self.local(2), "sh", "-c", script).stdout)["settings"]
        found = {setting["name"]: (setting["value"], setting["origin"]) for setting in settings}
        self.assertEqual(found["WEFT_RANK"], ("1", self.rank_variable))

    def test_weft_info_checks_the_links(self):
        check = [INFO, "--links", "--json", "--min-bandwidth", 0]
        links = json.loads(self.call(*self.spread(), *check, "--max-latency", "1h").stdout)["links"]
        hosts = [[end["host"] for end in link["ends"]] for link in links]
        self.assertEqual(hosts, [["node1", "node2"]] * 2)

    def test_weft_bench_takes_its_ranks(self):
        report = json.loads(self.call(*self.local(3), BENCH, "--json", "-n1", "-s8").stdout)
        self.assertEqual(report["ranks"], 3)


class OpenMpi(EitherMpi, LaunchTest):
    rank_variable = "OMPI_COMM_WORLD_RANK"
    mpi_probe = staticmethod(mpi.open_mpi_probe)

    @classmethod
    def setUpClass(cls):
        mpi.mpirun()
        mpi.hydra()

    def local(self, ranks):
        return [*mpi.mpirun(), "-n", ranks]

    def spread(self):
        hosts = ["--host", "node1:2,node2:1", "--mca", "plm_rsh_no_tree_spawn", 1]
        return [*self.local(3), *hosts, "--mca", "plm_rsh_agent", remote_shell()]

    def without_pmix(self):
        broken = self.folder()
        (broken / "libpmix.so.2").write_text("not a library")
        return ["env", f"LD_LIBRARY_PATH={broken}"]

    def test_pmix_alone_gives_the_size(self):
        self.launch(SPREAD, *self.spread(), "env", "-u", "OMPI_COMM_WORLD_SIZE", PROBE)

    def test_pmix_without_a_server_gives_the_same_error_again(self):
        steps = ["fail-to-join", "fail-to-join"]
        errors = self.call(PROBE, *steps, PMIX_NAMESPACE="gone", PMIX_RANK="0").stderr
        self.assertEqual(errors.count("PMIx_Init failed"), 2)

    def test_a_fence_of_rank_0s_mpi_brings_no_ticket(self):
        script = f"""
            [ ${self.rank_variable} = 0 ] && exec {self.mpi_probe()} mpi-init
            exec {PROBE}"""
        hosts = ["--host", "node1:1,node2:1", "--mca", "plm_rsh_agent", remote_shell()]
        errors = self.stderr_of(*self.local(2), *hosts, "sh", "-c", script)
        self.assertIn("in the same order", errors)

    def test_without_the_library_one_host_meets_by_variables(self):
        self.launch(PAIR, *self.local(2), *self.without_pmix(), PROBE, by="variables")

    def test_without_the_library_two_hosts_need_a_root(self):
        command = [*self.spread(), *self.without_pmix()]
        self.assertRegex(self.stderr_of(*command, PROBE), "PMIx, which cannot be .* set WEFT_ROOT")
        self.launch(SPREAD, *command, "WEFT_ROOT=node1:5000", PROBE)

    def test_the_innermost_of_it_and_hydra_wins(self):
        self.launch(PAIR, *self.local(1), *mpi.hydra(), "-n", 2, PROBE)
        self.launch(PAIR, *mpi.hydra(), "-n", 1, *self.local(2), PROBE)


class Hydra(EitherMpi, LaunchTest):
    rank_variable = "PMI_RANK"
    mpi_probe = staticmethod(mpi.mpich_probe)

    @classmethod
    def setUpClass(cls):
        mpi.hydra()

    def local(self, ranks):
        return [*mpi.hydra(), "-n", ranks]

    def spread(self):
        launcher = ["-launcher", "rsh", "-launcher-exec", remote_shell()]
        return [*self.local(3), "-hosts", "node1:2,node2:1", *launcher]

    @unittest.skipIf(SANITIZE, "MPI leaks")
    def test_a_first_init_after_mpi_finalize(self):
        """MPICH 4 has closed the socket by then, and MPICH 5 has not."""
        job = self.start(*self.local(2), self.mpi_probe(), "mpi-init", "mpi-finalize", "join")
        stdout, stderr = job.communicate(timeout=cluster.TIME_LIMIT)
        if job.returncode == 0:
            self.check_output(stdout, PAIR)
        else:
            self.assertRegex(stderr, r"PMI_FD=\d+ .* until MPI_Finalize")

    def test_pmi_on_a_port_is_refused(self):
        self.assertIn("leave out -pmi-port", self.stderr_of(*self.local(2), "-pmi-port", PROBE))


if __name__ == "__main__":
    cluster.main()
