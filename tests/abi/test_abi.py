"""Holds api/ and libweft to every release, and shows that the checks notice a break."""

import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

import names
import surface

HERE = Path(__file__).resolve().parent
API = HERE.parents[1] / "api"
RELEASES = sorted(HERE.glob("v[0-9]*"), key=lambda path: [*map(int, path.name[1:].split("."))])
BUILD = Path(os.environ["TEST_BUILD_DIR"])
LAST_SLOT = "} weft_tuner_vtable_t;"
FIRST_SLOT = "typedef struct weft_tuner_vtable {\n    size_t size;"

needs_abidiff = unittest.skipUnless(shutil.which("abidiff"), "install abigail-tools")
runs_the_build = unittest.skipIf(os.environ.get("TEST_CROSS") == "1", "built for another machine")


class ReleasesTest(unittest.TestCase):
    maxDiff = None

    def check(self, release, complaints):
        if complaints:
            self.fail(f"this breaks {release.name}; see docs/compatibility.md\n{complaints}")

    def test_offsets_and_constants_stand(self):
        for release in RELEASES:
            self.check(release, surface.failed_assertions(API, release))

    @needs_abidiff
    def test_types_stand(self):
        for release in RELEASES:
            self.check(release, surface.differences(API, release))

    def test_a_symbol_version_has_just_its_own_functions(self):
        symbols = surface.run("nm", "--dynamic", BUILD / "lib/libweft.so.1", check=True).stdout
        earlier = {"weft_plugin_entry"}
        self.assertEqual(RELEASES[0].name, "v1")
        for release in RELEASES:
            version = f"WEFT_{release.name[1:]}"
            exported = set(re.findall(rf" (\w+)@@?{re.escape(version)}$", symbols, re.MULTILINE))
            own = set(surface.functions(release)) - earlier
            remedy = f"{version} is released; add functions to a new version in core/libweft.map"
            self.assertEqual(exported - {version}, own, remedy)
            earlier |= own

    @runs_the_build
    def test_names_stay(self):
        lost = names.lost(BUILD, (HERE / "names.txt").read_text().splitlines())
        self.check(HERE / "names.txt", "".join(f"gone: {name}\n" for name in lost))

    @runs_the_build
    def test_programs_and_plugins_from_the_frozen_headers_run(self):
        frozen = BUILD / "tests/abi"
        settings = {"WEFT_PLUGIN_PATH": str(frozen), "WEFT_NET": "unix", "WEFT_RMA": "unix,message"}
        settings |= {"WEFT_COLL": "hub,p2p", "WEFT_TUNER": "steps", "WEFT_ALGORITHM": "hub/serial"}
        for program in ("allreduce", "experts", "gin"):
            command = [BUILD / "bin/weft-run", "-n", 3, frozen / f"frozen-{program}"]
            result = surface.run(*command, env=names.environment(settings), timeout=120)
            self.assertEqual((result.returncode, result.stderr), (0, ""))


@needs_abidiff
class ChecksTest(unittest.TestCase):
    """On edited copies of api/, against a release that is recorded from it."""

    @classmethod
    def setUpClass(cls):
        cls.release = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.release)
        surface.record(API, cls.release)

    def edited(self, *edits):
        folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, folder)
        shutil.copytree(API / "weft", folder / "weft")
        for header, old, new in edits:
            path = folder / "weft" / header
            self.assertIn(old, path.read_text())
            path.write_text(path.read_text().replace(old, new, 1))
        return folder

    def test_growth_is_no_break(self):
        grown = self.edited(
            ("plugin/tuner.h", LAST_SLOT, "int (*newer)(void);\n" + LAST_SLOT),
            ("plugin/tuner.h", LAST_SLOT, LAST_SLOT + "\nWEFT_API int weft_newer(void);"),
            ("plugin/plugin.h", "\n} weft_kind_t;", ", WEFT_KIND_NEWER\n} weft_kind_t;"),
            ("weft.h", "int reserved;", "float newer;"),
            ("gin.h", "uint64_t reserved[4];", "void *newer; uint64_t reserved[3];"),
            ("weft.h", "WEFT_MAX_RANKS (", "WEFT_MAX_RANKS (1 + "),
            ("weft.h", "WEFT_VERSION_MINOR ", "WEFT_VERSION_MINOR 1"),
        )
        self.assertEqual(surface.failed_assertions(grown, self.release), "")
        self.assertEqual(surface.differences(grown, self.release), "")

    def test_moved_members_and_changed_macros_are(self):
        edits = {
            "weft_tuner_vtable": ("plugin/tuner.h", FIRST_SLOT, FIRST_SLOT + " void *extra;"),
            "WEFT_RMA_DEPTH": ("plugin/rma.h", "WEFT_RMA_DEPTH ", "WEFT_RMA_DEPTH 1"),
            "WEFT_MAX_RANKS": ("weft.h", "WEFT_MAX_RANKS (", "WEFT_MAX_RANKS (0 * "),
            "WEFT_DEFAULT_STREAM": ("weft.h", "((void *)1)", "((void *)2)"),
            "WEFT_HAS": ("plugin/plugin.h", "#define WEFT_HAS(", "#define WEFT_HOLDS("),
        }
        complaints = surface.failed_assertions(self.edited(*edits.values()), self.release)
        for name in edits:
            self.assertIn(name, complaints)

    def test_changed_types_are(self):
        edits = {
            "fingerprint": ("plugin/tuner.h", "uint64_t (*fingerprint)", "int (*fingerprint)"),
            "WEFT_KIND_NET": ("plugin/plugin.h", "WEFT_KIND_NET = 1", "WEFT_KIND_NET = 2"),
            "more": ("plugin/plugin.h", "} weft_shared_ref_t;", "long more;\n} weft_shared_ref_t;"),
            "weft_wait": ("weft.h", "weft_wait(weft_request_t", "weft_wait(int, weft_request_t"),
            "weft_gin_flush": ("gin.h", "weft_gin_flush(const", "weft_gin_flush(int how, const"),
        }
        for name, edit in edits.items():
            with self.subTest(name):
                self.assertIn(name, surface.differences(self.edited(edit), self.release))


if __name__ == "__main__":
    unittest.main()
