"""The tools, the GIN example and scripts/gpu-check on the fake GPU drivers."""

import csv
import io
import json
import shutil
import unittest
from pathlib import Path

from common import BENCH, BUILD, INFO, NETS, RUN, SANITIZE, SOURCE, ToolTest

GIN, GIN_KERNEL = BUILD / "examples/gin", BUILD / "examples/gin_kernel.ptx"
GPU_CHECK = SOURCE / "scripts/gpu-check"
OPERATIONS = 14
HAS_CARD = any(Path("/dev", node).exists() for node in ("nvidiactl", "dxg", "kfd"))


def fake(name):
    return {
        "LD_LIBRARY_PATH": str(BUILD / "tests/fake-gpu" / name),
        "WEFT_DEVICE": name.rstrip("56"),
        "ASAN_OPTIONS": "intercept_tls_get_addr=0",  # as in the harness, for late libraries
    }


class GpuTest(ToolTest):
    def bench(self, driver, *arguments, program=BENCH, **keywords):
        # Without it, HIP's streams cannot be held, and weft warns.
        settings = fake(driver) | {"GPU_FORCE_BLIT_COPY_SIZE": str(1 << 30)} | keywords
        memory = ["--memory", settings["WEFT_DEVICE"].upper()]
        return self.call(
            RUN, "-n", 2, "--no-bind", program, *memory, "-n", 1, *arguments, **settings
        )

    def test_bench_runs_every_operation(self):
        for driver, net, options in [
            ("cuda", "shm", []),
            ("cuda", "socket", ["--stream"]),
            ("hip6", "shm", ["--stream", "--in-place"]),
        ]:
            with self.subTest(driver=driver, net=net, options=options):
                result = self.bench(driver, "all", "40000", "--json", *options, WEFT_NET=net)
                self.assertEqual(result.stderr, "")
                report = json.loads(result.stdout)
                self.assertEqual(report["memory_kind"], driver.rstrip("6"))
                self.assertEqual(report["stream"], "--stream" in options)
                self.assertEqual([row["wrong"] for row in report["rows"]], [0] * OPERATIONS)
                self.assertEqual(report["rows"][0]["plugin"], "gpu")

    def test_bench_names_the_memory_in_each_format(self):
        (row,) = csv.DictReader(io.StringIO(self.bench("hip5", "pingpong", 8, "--csv").stdout))
        self.assertEqual((row["memory_kind"], row["stream"], row["wrong"]), ("hip", "0", "0"))
        table = self.bench("cuda", "pingpong", 8, "--stream").stdout
        self.assertIn("in cuda memory, out of place, on a stream", table)

    def test_bench_sees_a_wrong_element_on_the_gpu(self):
        sabotaged = BUILD / "tests/bin/sabotaged-bench"
        result = self.bench("cuda", "allgather", "64K", "--json", program=sabotaged, code=1)
        self.assertEqual(json.loads(result.stdout)["rows"][0]["wrong"], 3)

    @unittest.skipIf(HAS_CARD, "this machine has a GPU")
    def test_without_a_gpu_each_says_so(self):
        self.assertIn("GPUs: none", self.call(INFO).stdout)
        refusal = self.call(RUN, "-n", 2, BENCH, "--memory", "cuda", code=1).stderr
        self.assertRegex(refusal, "needs its driver|cuInit failed")
        self.assertIn("has no", self.call(GPU_CHECK, "--build", BUILD, code=77).stdout)

    def test_info_shows_each_gpu_and_its_path(self):
        for driver in ("cuda", "hip6"):
            gpus = json.loads(self.call(INFO, "--json", **fake(driver)).stdout)["gpus"]
            self.assertEqual([gpu["index"] for gpu in gpus[:2]], [0, 1])
            words = " ".join(self.call(INFO, **fake(driver)).stdout.split())
            for gpu in gpus:
                self.assertRegex(gpu["pci_address"], r"^\w{4}:\w\w:\w\w\.\d$")
                self.assertIn(gpu["path"], ("dma-buf", "peer-memory", "staging"))
                self.assertIn(
                    f"{driver.rstrip('6')}/{gpu['index']}: {gpu['name']} pci: {gpu['pci_address']} "
                    f"nic: {gpu['nic'] or 'none'} "
                    f"path: {gpu['path']}; for virtual mappings, {gpu['virtual_path']}",
                    words,
                )

    @unittest.skipUnless(GIN.exists(), "there is no nvcc")
    def test_a_kernel_puts_signals_and_waits(self):
        expected = [
            f"rank {r} of 3: the kernel received 32 rows, of which 0 are wrong" for r in range(3)
        ]
        for net in NETS:
            command = [RUN, "-n", 3, "--no-bind", GIN, GIN_KERNEL]
            result = self.call(*command, WEFT_NET=net, **fake("cuda"))
            self.assertEqual(sorted(result.stdout.splitlines()), expected)
            self.assertEqual(result.stderr, "")

    @unittest.skipIf(SANITIZE, "a sanitizer's build is not for carrying")
    def test_gpu_check_runs_from_a_pack_that_was_moved(self):
        folder = self.folder()
        self.call(GPU_CHECK, "--build", BUILD, "--pack", folder / "pack")
        moved = (folder / "pack").rename(folder / "moved here")
        (moved / "tests/fake-gpu").symlink_to(BUILD / "tests/fake-gpu")
        self.assertTrue(list((moved / "carried").glob("libsodium*")))
        command = [moved / "gpu-check", "--gpu", "fake-cuda", "--json", folder / "results"]
        output = self.call(*command, LD_DEBUG="files", LD_DEBUG_OUTPUT=folder / "loads").stdout
        loaded = "".join(log.read_text() for log in folder.glob("loads.*"))
        self.assertTrue(f"calling init: {moved}/lib/" in loaded)
        self.assertFalse(f"calling init: {BUILD}/lib/" in loaded, "the pack needs its build")
        report = json.loads((folder / "results").read_text())
        self.assertEqual((report["format"], report["format_version"]), ("weft-gpu-check", 1))
        verdicts = {check["name"]: check["verdict"] for check in report["checks"]}
        self.assertEqual(verdicts.pop("gin"), "ok" if GIN.exists() else "skipped")
        self.assertEqual((verdicts["nccl"], verdicts["pytorch"]), ("skipped", "skipped"))
        self.assertTrue((moved / "tests/pytorch/pytest.ini").exists())
        for name in ("gpus", "device-plugin", "kernels", "speed", "jobs", "jobs-on-sockets"):
            self.assertEqual(verdicts[name], "ok")
        self.assertEqual({speed["target"] for speed in report["speeds"]}, {0.8, 0.9, None})
        for speed in report["speeds"]:
            self.assertRegex(output, rf"{speed['name']} .*{speed['floor']} .*{speed['ratio']:.2f}")

        shutil.copy("/bin/false", moved / "tests/bin/test-gpu-kernels")
        self.assertIn("failed  kernels", self.call(*command, "kernels", code=1).stdout)
        shutil.copy("/bin/false", moved / "tests/bin/test-real-nccl")
        self.assertIn("failed  nccl", self.call(*command, "nccl", code=1).stdout)

    def test_gpu_check_refuses_bad_usage(self):
        cases = {"nosuch": "the choices are gpus", "--build /": "not a build", "--gpu x": "cuda"}
        self.check_usage_errors(GPU_CHECK, cases | {"--python nosuch": "no program"})


if __name__ == "__main__":
    unittest.main()
