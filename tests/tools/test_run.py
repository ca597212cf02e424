import fcntl
import os
import signal
import socket
import termios
import time
import unittest
from pathlib import Path

from common import RUN, SANITIZE, TIME_LIMIT, ToolTest, skip_file

SLEEP = f"sleep {TIME_LIMIT * 2}"
# Each rank prints its pid and that of a grandchild in a session of its own.
FAMILY = f"(setsid {SLEEP} >/dev/null 2>&1 & echo $!); echo $$; exec {SLEEP}"


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[1])


class RunTest(ToolTest):
    def shell(self, script, *options, ranks=2, **keywords):
        return self.call(RUN, "-n", ranks, *options, "sh", "-c", script, **keywords)

    def start_shell(self, script, *options, lines=2, **keywords):
        job = self.start(RUN, "-n", 2, *options, "sh", "-c", script, **keywords)
        return job, [job.stdout.readline().split()[-1] for _ in range(lines)]

    def check_gone(self, pids):
        deadline = time.monotonic() + TIME_LIMIT
        while any(is_running(int(pid)) for pid in pids):
            self.assertLess(time.monotonic(), deadline, f"left running: some of {pids}")
            time.sleep(0.01)

    def test_help_and_version(self):
        self.check_help_and_version(RUN)

    def test_bad_usage(self):
        cases = {
            "": "number of ranks",
            "true": "number of ranks",
            "-n 2": "give a program",
            "-n 0 true": "from 1 to 4096",
            "-n 4097 true": "from 1 to 4096",
            "-n 2x true": "'2x'",
            "-n 2 --grace soon true": "'soon'",
            "-n 2 --grace -1 true": "'-1'",
            "-n 2 --colour true": "--colour",
        }
        self.check_usage_errors(RUN, cases)

    def test_each_job_gets_ranks_a_loopback_root_and_a_secret_of_its_own(self):
        script = "echo $WEFT_RANK $WEFT_SIZE $WEFT_ROOT $WEFT_SECRET"
        stale = {"WEFT_RANK": "7", "WEFT_ROOT": "stale.invalid:1", "WEFT_SECRET": "old"}
        secrets = set()
        for _ in range(2):
            lines = sorted(self.shell(script, ranks=3, **stale).stdout.splitlines())
            self.assertRegex(lines[0], r"^0 3 127\.0\.0\.1:\d+ [0-9a-f]{64}$")
            self.assertEqual(lines, [f"{rank}{lines[0][1:]}" for rank in range(3)])
            secrets.add(lines[0].split()[-1])
        self.assertEqual(len(secrets), 2)

    def test_the_root_port_is_held_for_rank_0(self):
        _, roots = self.start_shell(f"echo $WEFT_ROOT; exec {SLEEP}")
        address = ("127.0.0.1", int(roots[0].split(":")[1]))
        with socket.socket() as other:
            self.assertRaises(OSError, other.bind, address)
        with socket.create_server(address) as root:
            self.assertEqual(root.getsockname(), address)

    def test_arguments_after_the_program_are_its_own(self):
        result = self.call(RUN, "-n1", "printf", "%s|", "-n", "--help", "a b", "")
        self.assertEqual(result.stdout, "-n|--help|a b||")

    def test_only_rank_0_reads_standard_input(self):
        result = self.shell('echo "$WEFT_RANK:$(cat)"', stdin="text")
        self.assertEqual(sorted(result.stdout.split()), ["0:text", "1:"])

    def test_ranks_inherit_no_descriptor_signal_mask_or_limit_of_ours(self):
        probe = "ls /proc/self/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status; ulimit -n"
        limited = ["sh", "-c", 'ulimit -Sn 100; exec "$@"', "sh"]
        direct = self.call(*limited, "sh", "-c", probe).stdout
        labelled = self.call(*limited, RUN, "-n1", "--label", "sh", "-c", probe).stdout
        self.assertEqual(labelled.replace("[0] ", ""), direct)

    def test_binding_shares_out_the_usable_cpus(self):
        def cpus_of_ranks(ranks, *options, prefix=()):
            probe = ["grep", "Cpus_allowed:", "/proc/self/status"]
            output = self.call(*prefix, RUN, "-n", ranks, *options, *probe).stdout
            return [int(line.split()[1].replace(",", ""), 16) for line in output.splitlines()]

        usable = os.sched_getaffinity(0)
        everything, last = sum(1 << cpu for cpu in usable), max(usable)
        self.assertEqual(cpus_of_ranks(2, "--no-bind"), [everything] * 2)
        self.assertEqual(cpus_of_ranks(3, prefix=("taskset", "-c", last)), [1 << last] * 3)
        first, second = cpus_of_ranks(2)
        self.assertEqual(first | second, everything)
        self.assertEqual(first & second, 0 if len(usable) > 1 else everything)

    def test_labels_keep_lines_whole_and_streams_apart(self):
        result = self.shell("seq 20000; echo oops >&2; printf unfinished", "--label", ranks=3)
        lines = result.stdout.splitlines()
        for rank in range(3):
            own = [line[4:] for line in lines if line.startswith(f"[{rank}] ")]
            self.assertEqual(own, [*map(str, range(1, 20001)), "unfinished"])
        self.assertEqual(sorted(result.stderr.splitlines()), [f"[{r}] oops" for r in range(3)])

    def test_labels_lose_nothing_of_a_very_long_line(self):
        output = self.shell("head -c 200000 /dev/zero | tr '\\0' x", "--label", ranks=1).stdout
        self.assertEqual(output.count("x"), 200000)

    def test_lost_output_is_a_failure(self):
        with Path("/dev/full").open("w") as full:
            result = self.shell("echo text", "--label", code=125, stdout=full)
        self.assertIn("No space left", result.stderr)

    def test_a_program_that_cannot_run_is_reported_once(self):
        missing = self.call(RUN, "-n", 4, "weft-no-such-program", code=127).stderr
        self.assertEqual(missing.count("cannot run 'weft-no-such-program'"), 1)
        self.assertIn("Permission denied", self.call(RUN, "-n", 4, self.folder(), code=126).stderr)

    def test_the_first_failure_is_reported_and_ends_the_job(self):
        for action, code, report in [
            ("exit 7", 7, "rank 1 exited with code 7"),
            ("kill -KILL $$", 137, "rank 1 was killed by signal 9"),
        ]:
            script = f"[ $WEFT_RANK != 1 ] || {action}; exec {SLEEP}"
            errors = self.shell(script, "--grace", "100ms", ranks=3, code=code).stderr
            self.assertIn(report, errors)
            self.assertNotRegex(errors, "rank [02]")

    def test_keep_going_lets_the_others_finish(self):
        script = "[ $WEFT_RANK != 0 ] || exit 3; sleep 0.3; echo finished"
        result = self.shell(script, "--keep-going", "--grace", "0", code=3)
        self.assertEqual(result.stdout, "finished\n")
        self.assertIn("rank 0 exited with code 3", result.stderr)

    def test_signals_reach_every_rank(self):
        for name in ("INT", "TERM", "HUP", "QUIT", "USR1", "USR2"):
            with self.subTest(name):
                script = (
                    f"trap 'echo {name}; exit' {name}; echo ready; while :; do sleep 0.02; done"
                )
                job, _ = self.start_shell(script, "--grace", "1h")
                job.send_signal(signal.Signals[f"SIG{name}"])
                self.assertEqual(job.stdout.read().split(), [name] * 2)
                self.assertEqual(job.wait(), 0)

    def test_a_program_behind_a_wrapper_gets_the_signal_and_time(self):
        program = "trap 'sleep 0.2; echo saved; exit' TERM; echo up; while :; do sleep 0.02; done"
        job, _ = self.start_shell(f'sh -c "{program}"; echo wrapper', "--grace", "1h")
        job.terminate()
        self.assertEqual(job.stdout.read().split(), ["saved"] * 2)
        self.assertEqual(job.wait(), 128 + signal.SIGTERM)

    def test_control_c_at_a_terminal_ends_the_job(self):
        keyboard, terminal = os.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        job, pids = self.start_shell(
            FAMILY,
            "--grace",
            "0.5",
            lines=4,
            stdin=terminal,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.write(keyboard, b"\x03")
        self.assertEqual(job.wait(TIME_LIMIT), -signal.SIGINT)
        self.check_gone(pids)

    def test_ranks_that_ignore_signals_or_are_stopped_are_killed(self):
        job, pids = self.start_shell(f"trap '' TERM; echo $$; exec {SLEEP}", "--grace", "0")
        os.kill(int(pids[0]), signal.SIGSTOP)
        job.terminate()
        self.assertEqual(job.wait(TIME_LIMIT), 128 + signal.SIGKILL)
        self.check_gone(pids)

    def test_no_orphans_after_success(self):
        pids = self.shell(f"setsid {SLEEP} >/dev/null 2>&1 & echo $!").stdout.split()
        self.assertEqual([is_running(int(pid)) for pid in pids], [False, False])

    def test_no_orphans_whatever_is_killed(self):
        victims = {
            "front": lambda job, _: job.kill(),
            "process group": lambda job, _: os.killpg(job.pid, signal.SIGKILL),
            "supervisor": lambda _, rank: os.kill(parent_of(rank), signal.SIGKILL),
        }
        for name, kill in victims.items():
            for options in ([], ["--label"]):
                with self.subTest(name, options=options):
                    job, pids = self.start_shell(FAMILY, *options, lines=4, start_new_session=True)
                    kill(job, int(pids[-1]))
                    self.assertIn(job.wait(TIME_LIMIT), (125, -signal.SIGKILL))
                    self.check_gone(pids)

    def test_a_closed_pipe_ends_the_job(self):
        job, pids = self.start_shell("exec yes $$", "--label")
        job.stdout.close()
        self.assertEqual(job.wait(TIME_LIMIT), -signal.SIGPIPE)
        self.check_gone(pids)


if __name__ == "__main__":
    if SANITIZE == "thread":
        skip_file("ThreadSanitizer holds back weft-run's signal handlers while it is in waitpid")
    # A shell's background jobs ignore these, and ranks could then not trap them.
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    unittest.main()
