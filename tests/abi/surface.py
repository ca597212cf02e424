"""Describes the ABI of a folder of headers with libabigail, and compares it with a release's.

surface.py HEADERS RELEASE_FOLDER    records a new release
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

# Programs may be given more of these; the other constants never change.
MAY_RISE = r"WEFT_(VERSION_\w+|MAX_\w+|HISTORY_LENGTH)"


def run(*command, **options):
    return subprocess.run(list(map(str, command)), text=True, capture_output=True, **options)


def header_paths(headers):
    return sorted(path.relative_to(headers) for path in headers.rglob("*.h"))


def find(pattern, headers):
    text = "".join((headers / path).read_text() for path in header_paths(headers))
    return sorted(set(re.findall(pattern, text, re.MULTILINE)))


def functions(headers):
    return find(r"^WEFT_API [^(]*\b(weft_\w+)\(", headers)


def includes(headers):
    return "".join(f"#include <{path}>\n" for path in header_paths(headers))


def compile_against(headers, source, *options):
    command = [os.environ.get("CC", "cc"), f"-I{headers}", *options, "-x", "c", "-"]
    return run(*command, input=source)


def describe(headers):
    """Through a library with a pointer to each function and type, so the core plays no part."""
    names = functions(headers) + find(r"^} (weft_\w+_t);", headers)
    source = includes(headers) + "".join(f"__typeof__({name}) *abi_{name};\n" for name in names)
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "surface.so"
        compile_against(headers, source, "-g", "-shared", "-o", library).check_returncode()
        bare = ["--no-corpus-path", "--no-comp-dir-path", "--no-show-locs", "--no-architecture"]
        return ElementTree.fromstring(run("abidw", *bare, library, check=True).stdout)


def structs(description):
    found = description.iterfind(".//class-decl[data-member]")
    return {struct.get("name"): struct for struct in found if struct.get("name").startswith("weft")}


def member_name(member):
    return member.find("var-decl").get("name")


def can_grow(struct):
    """Rows of settings have their size beside them, and kernels take weft_gin by value."""
    sized = member_name(struct.find("data-member")) == "size"
    exceptions = {"weft_setting": True, "weft_gin_state": True, "weft_gin": False}
    return exceptions.get(struct.get("name"), sized)


def differences(headers, release):
    """abidiff's report, or "", once members that were appended as the rules allow are taken off."""
    baseline = release / "baseline.xml"
    current = describe(headers)
    grown = structs(current)
    for name, old in structs(ElementTree.parse(baseline)).items():
        if name in grown and can_grow(old):
            for member in grown[name].findall("data-member"):
                if int(member.get("layout-offset-in-bits")) >= int(old.get("size-in-bits")):
                    grown[name].remove(member)
                    grown[name].set("size-in-bits", old.get("size-in-bits"))
    with tempfile.NamedTemporaryFile() as file:
        file.write(to_text(current).encode())
        file.flush()
        result = run("abidiff", "--no-added-syms", "--no-default-suppression", baseline, file.name)
    return result.stdout + result.stderr if result.returncode else ""


def to_text(description):
    return ElementTree.tostring(description, encoding="unicode") + "\n"


def assertions(headers, description):
    facts = []
    for name, struct in sorted(structs(description).items()):
        relation = ">=" if can_grow(struct) else "=="
        facts.append(f"sizeof(struct {name}) {relation} {int(struct.get('size-in-bits')) // 8}")
        for member in struct.findall("data-member"):
            offset = int(member.get("layout-offset-in-bits")) // 8
            if member_name(member):
                facts.append(f"offsetof(struct {name}, {member_name(member)}) == {offset}")
    for name, value in find(r"^#define (WEFT_\w+) +(\(?[-\d(].*?) *(?:/\*.*)?$", headers):
        if not re.fullmatch(MAY_RISE, name) and "void *" not in value:
            facts.append(f"{name} == {value}")
    return "".join(f"FROZEN({fact});\n" for fact in facts)


def record(headers, release):
    shutil.copytree(headers / "weft", release / "weft")
    description = describe(headers)
    (release / "baseline.xml").write_text(to_text(description))
    (release / "offsets.inc").write_text(assertions(headers, description))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    record(Path(sys.argv[1]), Path(sys.argv[2]))
