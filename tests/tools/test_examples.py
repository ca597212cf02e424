import unittest

from common import BUILD, NETS, RUN, ToolTest

ALLREDUCE, RECOVERY = BUILD / "examples/allreduce", BUILD / "examples/recovery"


class ExamplesTest(ToolTest):
    def test_allreduce_alone(self):
        self.assertEqual(self.call(ALLREDUCE).stdout, "rank 0 of 1: sums are 1 and 0\n")

    def test_allreduce(self):
        for net in NETS:
            result = self.call(RUN, "-n", 4, ALLREDUCE, WEFT_NET=net)
            expected = [f"rank {rank} of 4: sums are 4 and 6" for rank in range(4)]
            self.assertEqual(sorted(result.stdout.splitlines()), expected)
            self.assertEqual(result.stderr, "")

    def test_experts_match_the_serial_reference(self):
        for net in NETS:
            for ranks in (1, 5):
                output = self.call(
                    RUN, "-n", ranks, BUILD / "examples/experts", WEFT_NET=net
                ).stdout
                self.assertRegex(
                    output, rf"^\d{{3,}} tokens through {ranks} experts: 0 values differ"
                )

    def test_training_outlives_a_rank(self):
        for net in NETS:
            for lost in (0, 2):
                with self.subTest(net=net, lost=lost):
                    command = [RUN, "-n", 4, "--keep-going", RECOVERY, lost]
                    result = self.call(*command, code=137, WEFT_NET=net)
                    self.assertRegex(result.stdout, "carrying on from step (49|50) with 3 ranks")
                    self.assertIn("after 100 steps: y = 3.000x + 2.000", result.stdout)
                    self.assertIn(f"rank {lost} (host", result.stderr)
                    self.assertEqual(result.stderr.count("weft-run:"), 1, result.stderr)


if __name__ == "__main__":
    unittest.main()
