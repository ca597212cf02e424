"""Launchers' variables set by hand, for what a real launcher does only by accident."""

import json
import re
import socket
import subprocess

import cluster
from cluster import PROBE, LaunchTest, on, reports
from common import INFO


def step(rank, ranks=2, nodes="node[1-2]", number=0):
    return {
        "SLURM_JOB_ID": "7",
        "SLURM_STEP_ID": str(number),
        "SLURM_PROCID": str(rank),
        "SLURM_STEP_NUM_TASKS": str(ranks),
        "SLURM_STEP_NUM_NODES": "1" if nodes == "head" else "2",
        "SLURM_STEP_NODELIST": nodes,
    }


def pytorch(rank, ranks=2, master="localhost"):
    return {"RANK": str(rank), "WORLD_SIZE": str(ranks), "MASTER_ADDR": master}


class Place(LaunchTest):
    def place(self, *wrapper, **variables):
        report = json.loads(
            self.call(*wrapper, INFO, "--json", WEFT_NET="socket", **variables).stdout
        )
        found = {setting["name"]: setting for setting in report["settings"]}
        return "{value} by {origin}".format(**found["WEFT_RANK"]), found["WEFT_SIZE"]["value"]

    def refusal(self, **variables):
        return self.call(PROBE, code=1, **variables).stderr

    def test_untidy_values(self):
        self.assertEqual(self.place(**pytorch(" 1\r\n", '"3"')), ("1 by RANK", "3"))

    def test_given_settings_keep_their_meaning(self):
        given = {"WEFT_RANK": "2", "WEFT_SIZE": "5", "WEFT_ROOT": "localhost:1"}
        self.assertEqual(self.place(**step(1), **given), ("2 by WEFT_RANK", "5"))
        self.assertIn("WEFT_RANK is not set", self.refusal(**step(1), WEFT_SIZE="2"))
        self.assertIn("place to meet", self.refusal(**step(1), WEFT_SIZE="2", WEFT_RANK="1"))

    def test_a_tie_is_refused_until_one_is_chosen(self):
        both = step(1, 2) | pytorch(3, 4)
        self.assertRegex(
            self.refusal(**both), "3 of 4 to torchrun and rank 1 of 2 to srun.* set WEFT_LAUNCHER"
        )
        self.assertEqual(self.place(**both, WEFT_LAUNCHER=" Srun"), ("1 by SLURM_PROCID", "2"))
        self.assertEqual(self.place(**both, WEFT_LAUNCHER="none"), ("0 by default", "1"))
        self.assertIn("lacks its variables", self.refusal(**both, WEFT_LAUNCHER="mpirun"))

    def test_a_tie_that_agrees_is_none(self):
        self.assertEqual(self.place(**step(1) | pytorch(1)), ("1 by RANK", "2"))

    def test_variables_set_further_in_win(self):
        def inside(variables):
            return ["sh", "-c", '"$@"; true', "sh", "env", *map("=".join, variables.items())]

        self.assertEqual(self.place(*inside(pytorch(3, 4)), **step(1)), ("3 by RANK", "4"))
        self.assertEqual(self.place(*inside(step(1)), **pytorch(3, 4)), ("1 by SLURM_PROCID", "2"))

    def test_the_shell_of_salloc_is_no_step(self):
        for number in 0xFFFFFFFA, -6:
            shell = step(0, number=number) | {"SLURM_NTASKS": "2"}
            self.assertIn("has allotted 2 tasks", self.launch(reports("head"), PROBE, **shell))
        self.assertEqual(self.launch(reports("head"), PROBE, WEFT_LAUNCHER="none", **shell), "")

    def test_bad_descriptions(self):
        hydra = {"PMI_RANK": "0", "PMI_SIZE": "2", "MPI_LOCALNRANKS": "2"}
        for variables, complaint in (
            (pytorch(2), 'RANK is "2", not a number from 0 to 1'),
            (pytorch(0, 0), 'WORLD_SIZE is "0"'),
            (pytorch(0, "9" * 999), 'WORLD_SIZE is "999'),
            (pytorch(0, master=""), "MASTER_ADDR does not say"),
            (step(""), 'SLURM_PROCID is ""'),
            (step(0, nodes=""), "does not say where rank 0 is"),
            (hydra, 'PMI_FD is ""'),
            (hydra | {"PMI_FD": "1"}, "PMI_FD=1 is not open"),
        ):
            with self.subTest(complaint):
                self.assertIn(complaint, self.refusal(**variables))

    def test_the_first_node_of_a_list(self):
        for nodes, first in {
            "a,b": "a",
            "r[2-3]n[07,09],x": "r2n07",
            "g[10,2]-ib": "g10-ib",
        }.items():
            with self.subTest(nodes):
                errors = self.refusal(**step(0, nodes=nodes), WEFT_INIT_TIMEOUT="1ms")
                self.assertRegex(errors, f"the root {first}:2[0-7]... listens beyond loopback")


class Meeting(LaunchTest):
    def rank(self, variables, node=None, **settings):
        command = [*(on(node) if node else []), PROBE]
        return self.start(*command, settings={"WEFT_INIT_TIMEOUT": "60"} | variables | settings)

    def listening_root(self, variables, **settings):
        root = self.rank(variables, WEFT_LOG="info", **settings)
        port = next(m[1] for line in root.stderr if (m := re.search(r"at port (\d+)", line)))
        listing = ["ss", "--no-header", "--listening", "--tcp", "--processes"]
        cluster.wait_until(
            lambda: f"pid={root.pid}," in subprocess.check_output(listing, text=True), "the root"
        )
        return root, int(port)

    def check_job(self, expected, *ranks):
        self.check_output("".join(self.finish(rank)[0] for rank in ranks), expected)

    def test_pytorchs_variables_alone_on_two_hosts(self):
        ranks = [self.rank(pytorch(r, master="node1"), f"node{r + 1}") for r in (1, 0)]
        self.check_job(reports("node1", "node2"), *ranks)

    def test_rank_0_beyond_the_first_node_needs_a_root(self):
        """As with --distribution=arbitrary, which brings Slurm 22.05's controller down."""
        places = [step(r) | {"SLURM_GTIDS": str(r), "SLURM_NODEID": str(1 - r)} for r in (0, 1)]
        for place in places:
            self.assertIn("not say where rank 0 is", self.finish(self.rank(place), code=1)[1])
        nodes = ("node2", "node1")
        ranks = [self.rank(places[r], nodes[r], WEFT_ROOT="node2:5000") for r in (0, 1)]
        self.check_job(reports(*nodes), *ranks)

    def test_a_port_that_another_program_holds_is_passed_over(self):
        root, port = self.listening_root(step(0, nodes="head"))
        root.kill()
        root.wait()
        with socket.create_server(("127.0.0.1", port)):
            self.check_job(
                reports("head", "head"), *(self.rank(step(r, 2, "head")) for r in (0, 1))
            )

    def test_steps_that_derive_the_same_port_stay_apart(self):
        def job(number):
            return {"TEST_JOB": str(number), "WEFT_PORT_RANGE": "50000-50015"}

        first, taken = self.listening_root(step(0, 2, "head", 0), **job(0))
        for number in range(1, 999):
            second, port = self.listening_root(step(0, 2, "head", number), **job(number))
            if port == taken:
                break
            second.kill()
            second.wait()
        self.assertEqual(port, taken)
        for root, which in (second, number), (first, 0):
            other = self.rank(step(1, 2, "head", which), **job(which))
            self.check_job(reports("head", "head"), root, other)

    def test_a_restart_does_not_meet_the_workers_before_it(self):
        def worker(rank, restarts):
            count = {"TORCHELASTIC_RESTART_COUNT": restarts, "TEST_JOB": restarts}
            return pytorch(rank) | count | {"LOCAL_WORLD_SIZE": "2"}

        stale, _ = self.listening_root(worker(0, "0"))
        self.check_job(reports("head", "head"), *(self.rank(worker(r, "1")) for r in (1, 0)))
        self.assertIsNone(stale.poll())

    def test_a_second_rank_0_is_refused(self):
        self.listening_root(pytorch(0))
        self.assertIn("refused a duplicate", self.finish(self.rank(pytorch(0)), code=1)[1])

    def test_another_secret_is_refused(self):
        self.listening_root(pytorch(0), WEFT_SECRET="one")
        errors = self.finish(self.rank(pytorch(1), WEFT_SECRET="two"), code=1)[1]
        self.assertIn("WEFT_SECRET differs", errors)

    def test_a_timeout_says_where_the_root_was_sought(self):
        errors = self.finish(self.rank(step(1), "node2", WEFT_INIT_TIMEOUT="0.3"), code=1)[1]
        self.assertRegex(errors, r"reached at node1:\d+ \(derived from the launcher; WEFT_ROOT")


if __name__ == "__main__":
    cluster.main()
