"""weft-info --links. A busy machine may make any link look slow, so no test expects a speed."""

import itertools
import json
import os
import sys
import unittest

from common import BUILD, INFO, RUN, SOURCE, ToolTest, can_shape

sys.path.insert(0, str(SOURCE / "bench"))
from fabric import Fabric

ANY_SPEED = ("--min-bandwidth", 0, "--max-latency", "1h")
UNPLUGGED = BUILD / "tests/tools/unplugged"
OWN_HOST = "export WEFT_HOST_ID=host$WEFT_RANK"
DEAD, PROBLEM = 3, 4
needs_shaping = unittest.skipUnless(can_shape(), "needs user namespaces, iproute2, veth and tbf")


def links_of(report):
    return {tuple(end["rank"] for end in link["ends"]): link for link in report["links"]}


def found(report, kind):
    """The messages of that kind, by the ranks that they name."""
    return [
        ([rank["rank"] for rank in finding["ranks"]], finding["message"])
        for finding in report["findings"]
        if finding["kind"] == kind and finding["problem"]
    ]


class LinksTest(ToolTest):
    def parse(self, output):
        report = json.loads(output)
        self.assertEqual((report["format"], report["format_version"]), ("weft-info-links", 1))
        return report

    def pretend(self, ranks, script, *arguments, **keywords):
        """Each rank runs `script` first, and so chooses its host."""
        launch = [RUN, "-n", ranks, "--no-bind", "sh", "-ec", f'{script}\nexec "$@"', "sh"]
        return self.call(*launch, INFO, "--links", *arguments, **keywords).stdout

    def report(self, ranks, script, *arguments, **keywords):
        return self.parse(self.pretend(ranks, script, "--json", *ANY_SPEED, *arguments, **keywords))

    def on_fabric(self, fabric, faults, *arguments, **keywords):
        command = [*fabric.launcher(BUILD, faults), INFO, "--links", "--json", "--timeout", 2]
        path = f"{os.environ['PATH']}:/usr/sbin:/sbin"
        return self.parse(self.call(*command, *arguments, PATH=path, **keywords).stdout)

    def test_bad_usage(self):
        cases = {
            "--rounds 2": "needs --links",
            "--links --rounds 0": "from 1",
            "--links --timeout 0": "at least 1 s",
            "--links --min-bandwidth fast": "--min-bandwidth needs a rate",
            "--links --min-bandwidth 100Gb/s": "bytes or bits",
            "--links --max-latency 20": "needs a unit",
            "--links --max-latency 5ly": "--max-latency needs a time",
        }
        self.check_usage_errors(INFO, cases)

    def test_one_host_has_no_links(self):
        self.assertIn("Links: none", self.call(INFO, "--links").stdout)

    def test_every_two_hosts_meet_and_every_rank_takes_part(self):
        host_of = [0, 0, 1, 2]
        script = 'export WEFT_HOST_ID="é\\"$((WEFT_RANK ? WEFT_RANK - 1 : 0))"'
        report = self.report(4, script)
        self.assertEqual((report["ranks"], report["hosts"], report["sampled"]), (4, 3, False))
        self.assertEqual(list(links_of(report)), [(0, 2), (0, 3), (1, 2), (1, 3), (2, 3)])
        for link in report["links"]:
            self.assertEqual((link["status"], link["plugin"]), ("ok", "socket"))
            self.assertGreater(link["latency_us"], 0)
            for end in link["ends"]:
                self.assertEqual((end["host"], end["devices"]), (f'é"{host_of[end["rank"]]}', "lo"))
                self.assertGreater(end["sent_bytes_per_second"], 0)

    def test_a_sample_gives_each_host_as_many_partners_as_rounds(self):
        report = self.report(4, OWN_HOST, "--rounds", 2)
        self.assertTrue(report["sampled"])
        self.assertEqual(sorted(itertools.chain(*links_of(report))), sorted([*range(4)] * 2))

    def test_given_limits_and_the_text_form(self):
        limits = ["--min-bandwidth", "1T", "--max-latency", "0.01us"]
        text = self.pretend(2, OWN_HOST, *limits, code=PROBLEM)
        self.assertRegex(text, r"0 \(host0\) +1 \(host1\) +socket +lo( +\d+\.\d){3} +slow\n")
        for figure in ("bandwidth", "latency"):
            self.assertIn(f"slow: rank 0 (host0) to rank 1 (host1): the {figure} is", text)

    def test_rates_as_people_type_them(self):
        rates = {"8 Tbit/s": 1e6, "8tbps": 1e6, "1TB/s": 2**40 / 1e6, " 0.5 TiB\r": 2**39 / 1e6}
        for text, megabytes in rates.items():
            output = self.pretend(2, OWN_HOST, "--min-bandwidth", text, code=PROBLEM)
            self.assertIn(f"below {megabytes:.2f} MB/s", output)

    def test_the_odd_rank_is_blamed_and_its_text_stays_on_one_line(self):
        script = """[ $WEFT_RANK = 0 ] && export WEFT_TRACE="$(printf 'a\\nb\\033')" || :"""
        self.assertRegex(
            self.pretend(3, script, code=PROBLEM),
            r"Problems\n  setting: rank 0 .*: WEFT_TRACE is 'a\?b\?', but '' on most ranks\n$",
        )

    def test_a_rank_with_refused_settings_sits_out(self):
        needed_to_meet = {"RANK", "SIZE", "ROOT", "SECRET", "LAUNCHER", "HOST_ID", "PORT_RANGE"}
        needed_to_meet |= {"INIT_TIMEOUT"}
        settings = json.loads(self.call(INFO, "--json").stdout)["settings"]
        names = [s["name"] for s in settings if s["name"][len("WEFT_") :] not in needed_to_meet]
        bad = " ".join(f"{name}=nonsense" for name in names)
        script = f"{OWN_HOST}; [ $WEFT_RANK != 1 ] || export {bad}"
        report = self.report(3, script, code=PROBLEM, WEFT_INIT_TIMEOUT="30")
        self.assertEqual(list(links_of(report)), [(0, 2)])
        self.assertRegex(str(found(report, "startup")), r"^\[\(\[1\], .*no link was .*nonsense")

    def test_ranks_with_no_plugin_in_common_have_no_dead_link(self):
        script = f"{OWN_HOST}; [ $WEFT_RANK != 2 ] || export WEFT_NET=shm"
        report = self.report(3, script, code=PROBLEM)
        self.assertEqual([link["status"] for link in report["links"]], ["ok", "startup", "startup"])
        self.assertIn("rank 1 has socket, which rank 2 lacks", found(report, "startup")[1][1])

    def test_settings_are_compared_by_meaning_even_those_that_end_a_job(self):
        script = """export WEFT_HOST_ID=host$((WEFT_RANK / 2))
            case $WEFT_RANK in
            0) export WEFT_TIMEOUT='10 min' WEFT_DMABUF=on WEFT_NET='SHM, socket';;
            1) export WEFT_NET=shm,socket WEFT_ALGORITHM=nosuch;;
            *) export WEFT_NET=shm,socket WEFT_REPRODUCIBLE=1;;
            esac"""
        report = self.report(4, script, code=PROBLEM)
        self.assertEqual(
            found(report, "setting"),
            [
                ([1], "WEFT_ALGORITHM is 'nosuch', but '' on most ranks"),
                ([2, 3], "WEFT_REPRODUCIBLE is '1', but '0' on rank 0"),
            ],
        )
        self.assertRegex(str(found(report, "startup")), r"^\[\(\[1\], .*nosuch")
        self.assertEqual([link["status"] for link in report["links"]], ["ok", "ok"])

    def test_fallbacks(self):
        script = f"{OWN_HOST}; [ $WEFT_RANK = 2 ] || export WEFT_PLUGIN_PATH={UNPLUGGED}"
        report = self.report(3, script, code=PROBLEM)
        self.assertEqual([link["status"] for link in report["links"]], ["fallback", "ok", "ok"])
        (lackers, lack), (pair, fallback) = found(report, "fallback")
        self.assertEqual((lackers, pair), ([2], [0, 1]))
        self.assertIn("'shm, socket', but 'shm, unplugged, socket' on most ranks", lack)
        self.assertIn("slower socket; check again with WEFT_NET=unplugged", fallback)

        settings = {"WEFT_PLUGIN_PATH": str(UNPLUGGED), "WEFT_NET": "unplugged"}
        ((pair, why),) = found(self.report(2, OWN_HOST, code=DEAD, **settings), "dead")
        self.assertEqual(pair, [0, 1])
        self.assertIn("nic0 has no cable", why)

    def test_a_nic_that_no_host_can_use_is_a_fallback(self):
        settings = {"WEFT_PLUGIN_PATH": str(UNPLUGGED), "TEST_DOWN": "1"}
        report = self.report(2, OWN_HOST, code=PROBLEM, **settings)
        why = "a job would run without the plugin unplugged: nic0 is down"
        self.assertEqual(found(report, "fallback"), [([0, 1], why)])
        report = self.report(2, OWN_HOST, WEFT_NET="^unplugged", **settings)
        self.assertEqual(found(report, "fallback"), [])

    @needs_shaping
    def test_a_low_limit_on_locked_memory_is_a_problem_only_with_nics(self):
        # In a user namespace, not even root may pass the limit.
        command = ["unshare", "-r", "prlimit", "--memlock=65536", RUN, "-n", 2, INFO, "--links"]
        line = "\n  locked-memory: all ranks: the limit on locked memory is 64 KiB"
        self.assertIn(f"Notes{line}", self.call(*command).stdout)
        with_nics = self.call(*command, code=PROBLEM, WEFT_PLUGIN_PATH=str(UNPLUGGED))
        self.assertIn(f"Problems{line}", with_nics.stdout)

    def test_a_rank_that_never_comes_is_named(self):
        script = "[ $WEFT_RANK = 0 ] || exit 0"
        report = self.report(2, script, code=1, WEFT_INIT_TIMEOUT="0.2")
        self.assertRegex(report["error"], "rank 1 never joined")

    def test_what_was_measured_outlives_a_rank(self):
        """Rank 1 dies on meeting rank 3, in the second round."""
        script = f"{OWN_HOST}; [ $((WEFT_RANK % 2)) = 0 ] || export WEFT_PLUGIN_PATH={UNPLUGGED}"
        report = self.report(4, script, code=1, TEST_DIE="1")
        self.assertEqual(list(links_of(report)), [(0, 3), (1, 2)])
        self.assertIn("rank 1 (host host1) is gone", report["error"])

    @needs_shaping
    def test_a_cut_link_and_a_slow_one(self):
        faults = [
            "ip link set dev port1-0 type bridge_slave isolated on",
            "ip link set dev port2-0 type bridge_slave isolated on",
            "tc qdisc replace dev port2-0 root tbf rate 4mbit burst 4k latency 200ms",
        ]
        report = self.on_fabric(Fabric(3, 1, 1000), faults, code=DEAD)
        links = links_of(report)
        self.assertEqual([links[0, 2]["status"], links[1, 2]["status"]], ["slow", "dead"])
        self.assertLess(links[0, 2]["ends"][0]["sent_bytes_per_second"], 1e6)
        self.assertIsNone(links[1, 2]["latency_us"])
        self.assertEqual([end["devices"] for end in links[0, 1]["ends"]], ["eth0", "eth0"])
        ((pair, why),) = found(report, "dead")
        self.assertEqual(pair, [1, 2])
        self.assertIn("10.0.0.2", why)

    @needs_shaping
    def test_a_data_network_that_would_fail_init(self):
        """Ranks 0 and 1 are neighbours in the tree of start-up."""
        faults = [f"ip link set dev port{host}-1 type bridge_slave isolated on" for host in (0, 1)]
        settings = {"code": DEAD, "NCCL_SOCKET_IFNAME": "eth1"}
        report = self.on_fabric(Fabric(3, 2, 1000), faults, *ANY_SPEED, **settings)
        self.assertEqual(
            [(link["status"], link["ends"][0]["devices"]) for link in report["links"]],
            [("dead", ""), ("ok", "eth1"), ("ok", "eth1")],
        )
        ((_, why),) = found(report, "dead")
        self.assertRegex(why, r"rank [01] .*could not be reached from rank [01] ")


if __name__ == "__main__":
    unittest.main()
