"""Prints the names that users' scripts rely on: settings, flags, and the keys of stored formats.

names.py BUILD_FOLDER
"""

import json
import os
import re
import sys
import tempfile
from pathlib import Path

from surface import run

TOOLS = ("run", "info", "bench", "tune", "check")
JSON_TYPES = {bool: "bool", int: "number", float: "number", str: "string"}
TIME_LIMIT = 120


def environment(settings):
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("WEFT_", "NCCL_"))}
    return clean | settings


def output(*command, **settings):
    return run(*command, env=environment(settings), timeout=TIME_LIMIT).stdout


def setting_names(info, report):
    """weft lists a setting's choices, in order, when it refuses a value."""
    for setting in report["settings"]:
        name = f"setting {setting['owner']} {setting['name']}"
        yield f"{name} {setting['type']}"
        if setting["type"] == "choice":
            refusal = output(info, "--json", **{setting["name"]: "?"})
            choices = re.search(r"takes one of (\w+(?:, \w+)*)", refusal)[1].split(", ")
            yield from (f"{name} choice {i} {choice}" for i, choice in enumerate(choices))


def flags(tool):
    form = r"^  (?:(-\w), |    )(--[\w-]+)( [A-Z]+\b)?"
    for letter, word, value in re.findall(form, output(tool, "--help"), re.MULTILINE):
        name = f"flag {tool.name} {word}{' VALUE' if value else ''}"
        yield from (name, f"{name} is {letter}") if letter else (name,)


def keys(path, value):
    if isinstance(value, dict):
        for key, member in value.items():
            yield from keys(f"{path}.{key}", member)
    elif isinstance(value, list):
        for item in value:
            yield from keys(f"{path}[]", item)
    else:
        yield f"{path} {JSON_TYPES.get(type(value), '')}".strip()


def tools_formats(build):
    two = [build / "bin/weft-run", "-n", 2, "--no-bind"]
    bench = [*two, build / "bin/weft-bench", "-n1", "-s8"]
    yield from keys("json weft-bench ", json.loads(output(*bench, "--json")))
    yield from (f"csv weft-bench {key}" for key in output(*bench, "--csv").split()[0].split(","))
    apart = ["sh", "-c", 'WEFT_HOST_ID=$WEFT_RANK WEFT_DMABUF=$WEFT_RANK exec "$@"', "sh"]
    links = [build / "bin/weft-info", "--links", "--json", "--min-bandwidth", 0]
    yield from keys("json weft-info-links ", json.loads(output(*two, *apart, *links)))


def recorder_formats(build):
    """In this example a rank dies, so the others write dumps."""
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "trace"
        job = [build / "bin/weft-run", "-n", 3, "--keep-going", build / "examples/recovery"]
        output(*job, WEFT_DUMP_DIR=folder, WEFT_TRACE=str(trace), WEFT_COLL="p2p")
        yield from keys("json trace ", json.loads(trace.read_text()))
        for dump in Path(folder).glob("*.json"):
            yield from keys("json weft-dump ", json.loads(dump.read_text()))


def present(build):
    info = build / "bin/weft-info"
    report = json.loads(output(info, "--json"))
    found = {*setting_names(info, report), *keys("json weft-info ", report | {"gpus": []})}
    found |= {flag for tool in TOOLS for flag in flags(build / f"bin/weft-{tool}")}
    return found | {*tools_formats(build), *recorder_formats(build)}


def lost(build, frozen):
    """A build may lack the plugins that need another library, and so their settings."""
    optional = ("ib", "ucx", "ofi")
    absent = [net for net in optional if not (build / f"lib/weft/weft-net-{net}.so").exists()]
    excused = tuple(f"setting net/{net} " for net in absent)
    return sorted(name for name in set(frozen) - present(build) if not name.startswith(excused))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print("\n".join(sorted(present(Path(sys.argv[1]).resolve()))))
