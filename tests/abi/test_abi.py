"""Holds api/ and libweft to version 1, and shows that the checks notice a break."""

import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

import surface

RELEASE = Path(__file__).resolve().parent / "v1"
API = RELEASE.parents[2] / "api"
BUILD = Path(os.environ["TEST_BUILD_DIR"])
LAST_SLOT = "} weft_tuner_vtable_t;"
FIRST_SLOT = "typedef struct weft_tuner_vtable {\n    size_t size;"

needs_abidiff = unittest.skipUnless(shutil.which("abidiff"), "install abigail-tools")


def failed_assertions(headers):
    source = surface.includes(RELEASE) + "#define FROZEN(fact) _Static_assert(fact, #fact)\n"
    source += (RELEASE / "offsets.inc").read_text()
    return surface.compile_against(headers, source, "-fsyntax-only").stderr


class AbiTest(unittest.TestCase):
    def edited(self, header, old, new):
        folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, folder)
        path = shutil.copytree(RELEASE / "weft", folder / "weft") / header
        self.assertIn(old, path.read_text())
        path.write_text(path.read_text().replace(old, new, 1))
        return folder

    def test_offsets_and_constants_stand(self):
        self.assertEqual(failed_assertions(API), "")
        moved = self.edited("plugin/tuner.h", FIRST_SLOT, FIRST_SLOT + " void *extra;")
        self.assertIn("weft_tuner_vtable", failed_assertions(moved))
        deeper = self.edited("plugin/rma.h", "WEFT_RMA_DEPTH 64", "WEFT_RMA_DEPTH 128")
        self.assertIn("WEFT_RMA_DEPTH", failed_assertions(deeper))

    def test_version_1_has_just_its_own_functions(self):
        symbols = surface.run("nm", "--dynamic", BUILD / "lib/libweft.so.1", check=True).stdout
        exported = re.findall(r" (weft_\w+)@@?WEFT_1$", symbols, re.MULTILINE)
        self.assertEqual(sorted([*exported, "weft_plugin_entry"]), surface.functions(RELEASE))

    @needs_abidiff
    def test_types_stand(self):
        self.assertEqual(surface.differences(API, RELEASE), "")

    @needs_abidiff
    def test_appending_is_no_break(self):
        for edit in [
            ("plugin/tuner.h", LAST_SLOT, "int (*newer)(void);\n" + LAST_SLOT),
            ("plugin/plugin.h", "WEFT_KIND_DEVICE\n", "WEFT_KIND_DEVICE, WEFT_KIND_NEWER\n"),
            ("plugin/tuner.h", LAST_SLOT, LAST_SLOT + "\nWEFT_API int weft_newer(void);"),
        ]:
            with self.subTest(edit=edit):
                self.assertEqual(surface.differences(self.edited(*edit), RELEASE), "")

    @needs_abidiff
    def test_other_changes_are(self):
        for edit in [
            ("plugin/tuner.h", "uint64_t (*fingerprint)(void *tuner)", "int (*fingerprint)(void)"),
            ("plugin/plugin.h", "WEFT_KIND_NET = 1", "WEFT_KIND_NET = 2"),
            ("plugin/plugin.h", "} weft_shared_ref_t;", "uint64_t more;\n} weft_shared_ref_t;"),
            ("weft.h", "weft_wait(weft_request_t *request", "weft_wait(int more, void *request"),
        ]:
            with self.subTest(edit=edit):
                self.assertIn("Changed variable", surface.differences(self.edited(*edit), RELEASE))

    def test_a_program_and_plugins_from_the_frozen_headers_run(self):
        frozen = BUILD / "tests/abi"
        clean = {name: value for name, value in os.environ.items() if not name.startswith("WEFT_")}
        settings = {"WEFT_PLUGIN_PATH": str(frozen), "WEFT_NET": "unix", "WEFT_RMA": "unix,message"}
        settings |= {"WEFT_COLL": "hub,p2p", "WEFT_TUNER": "steps", "WEFT_ALGORITHM": "hub/serial"}
        for program in ("allreduce", "experts"):
            command = [BUILD / "bin/weft-run", "-n", 3, frozen / f"frozen-{program}"]
            result = surface.run(*command, env=clean | settings, timeout=120)
            self.assertEqual((result.returncode, result.stderr), (0, ""))


if __name__ == "__main__":
    unittest.main()
