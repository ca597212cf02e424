"""Holds the tree to the order of dependencies that docs/architecture.md states."""

import functools
import graphlib
import posixpath
import re
import unittest
from pathlib import Path

TOP = Path(__file__).parents[2]
SUFFIXES = {".c", ".h", ".cpp", ".hpp", ".cu", ".cuh"}
PARTS = ["api", "support", "core", "*-plugins", "tools", "bench", "examples", "integrations"]
UPCALLS = "core/comm/upcalls.h"

TREE = {
    str(path.relative_to(TOP)): re.sub(r"(?<!\S)/\*.*?\*/", "", path.read_text(), flags=re.S)
    for part in PARTS
    for path in TOP.glob(f"{part}/**/*")
    if path.suffix in SUFFIXES
}
SUITES = {str(path.relative_to(TOP)) for path in TOP.glob("tests/*/*.h")}
# Lowest first.
LAYERS = re.findall(r"^\| `(core/\w+)/` \|", (TOP / "docs/architecture.md").read_text(), re.M)

# What a file may include beyond the rules of `may_include`, by how the paths begin.
EXCEPTIONS = {
    ("bench/predictor.", "bench/rehearsal."): ("api/", "coll-plugins/", "core/"),
    ("integrations/nccl/",): ("api/",),
    ("tools/check/",): ("api/", "tests/"),
    ("tools/tune/",): ("api/weft/plugin/tuner.h", "tuner-plugins/table/"),
}

folder = posixpath.dirname


def may_include(source, header):
    part, its_part = source.split("/")[0], header.split("/")[0]
    if any(source.startswith(by) and header.startswith(of) for by, of in EXCEPTIONS.items()):
        return True
    if folder(source) == folder(header) or folder(header) == "api/weft":
        return True
    if its_part == "api":
        return part in ("core", "support") or part.endswith("-plugins") or "-plugin/" in source
    if its_part == "support":
        return part not in ("api", "examples")
    if part == its_part == "core":
        return LAYERS.index(folder(header)) < LAYERS.index(folder(source))
    return part == its_part and (part == "tools" or part.endswith("-plugins"))


@functools.cache
def ending_in(ending, files):
    return [path for path in files if path.endswith(ending)]


def meanings(source, name, quoted, files):
    """The files of the tree that an #include may stand for; none for one of the system's."""
    beside = posixpath.normpath(f"{folder(source)}/{name}")
    if quoted and beside in files:
        return [beside]
    return ending_in(f"/{name}", files) if quoted or "/" in name else []


def include_faults(tree):
    faults, files, needs = [], frozenset({*tree, *SUITES}), {}
    for source, text in tree.items():
        for mark, name in re.findall(r'^\s*#\s*include\s*(["<])([^">]+)', text, re.M):
            headers = meanings(source, name, mark == '"', files)
            allowed = [header for header in headers if may_include(source, header)]
            if headers and not allowed:
                faults.append(f"{source} may not include {name}")
            elif len(allowed) == 1 and folder(allowed[0]) != folder(source):
                needs.setdefault(folder(source), set()).add(folder(allowed[0]))
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        faults.append(f"these include each other: {', '.join(sorted(set(error.args[1])))}")
    return faults


def functions(text, ending):
    return re.findall(rf"^(?!static|typedef)\w[\w *]*[ *](\w+)\([^;{{]*\)\s*{ending}", text, re.M)


def call_faults(tree):
    """Includes show all of the core's calls only if no layer declares another's functions."""
    core = {path: text for path, text in tree.items() if path.startswith("core/")}
    homes = {name: folder(path) for path, text in core.items() for name in functions(text, "{")}
    faults = []
    for path, text in core.items():
        for name in functions(text, ";"):
            if path != UPCALLS and homes.get(name) != folder(path):
                faults.append(f"{path} declares {name}, which its folder does not define")
            elif path == UPCALLS and not any(
                LAYERS.index(folder(user)) < LAYERS.index(homes[name])
                for user in core
                if user != UPCALLS and f"{name}(" in core[user]
            ):
                faults.append(f"no lower layer calls {name}")
    return faults


def with_line(path, line):
    return TREE | {path: f"{TREE.get(path, '')}\n{line}\n"}


class Layers(unittest.TestCase):
    def test_the_manual_lists_every_folder_of_the_core(self):
        self.assertCountEqual(LAYERS, {folder(path) for path in TREE if path.startswith("core/")})

    def test_includes_point_one_way(self):
        self.assertEqual(include_faults(TREE), [])

    def test_calls_go_up_only_through_one_header(self):
        self.assertEqual(call_faults(TREE), [])

    def test_a_wrong_include_is_found(self):
        for source, name in [
            ("core/launch/new.c", '"job/job.h"'),
            ("net-plugins/shm/new.c", "<base/error.h>"),
            ("rma-plugins/shm/new.c", '"../../net-plugins/shm/ring.h"'),
            ("support/new.c", '"comm/comm.h"'),
            ("tools/run/new.c", "<weft/plugin/net.h>"),
            ("examples/new.c", '"clock.h"'),
        ]:
            faults = include_faults(dict.fromkeys(TREE, "") | {source: f"#include {name}"})
            self.assertEqual(faults, [f"{source} may not include {name[1:-1]}"])

    def test_a_cycle_is_found(self):
        faults = include_faults(with_line("tools/cli/new.c", '#include "run.h"'))
        self.assertEqual(faults, ["these include each other: tools/cli, tools/run"])

    def test_a_hidden_or_needless_upcall_is_found(self):
        line = "void notices_handle(context_t *context);"
        self.assertEqual(
            call_faults(with_line("core/comm/new.c", line)),
            ["core/comm/new.c declares notices_handle, which its folder does not define"],
        )
        self.assertEqual(
            call_faults(with_line(UPCALLS, line)), ["no lower layer calls notices_handle"]
        )


if __name__ == "__main__":
    unittest.main()
