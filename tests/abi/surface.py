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

# Programs may be given more of these, but gin.h indexes an array of the core's by WEFT_MAX_COUNTER.
MAY_RISE = r"WEFT_((GIN_|MESH_)?MAX_(?!COUNTER)\w+|HISTORY_LENGTH)"
MAY_CHANGE = r"WEFT_VERSION_(MINOR|PATCH)"
# Members that are zero until a later release gives them a name and a meaning.
SPARE = r"reserved|padding|after_\w+"
# The inline functions of gin.h that are not its helpers.
GIN_CALLS = "status put put_value get signal_add flush signal counter read wait reset"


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
    names += [f"weft_gin_{call}" for call in GIN_CALLS.split()]
    source = includes(headers) + "".join(f"__typeof__({name}) *abi_{name};\n" for name in names)
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "surface.so"
        compiled = compile_against(headers, source, "-g", "-shared", "-o", library)
        if compiled.returncode:
            raise AssertionError(compiled.stderr)
        bare = ["--no-corpus-path", "--no-comp-dir-path", "--no-show-locs", "--no-architecture"]
        return ElementTree.fromstring(run("abidw", *bare, library, check=True).stdout)


def structs(description):
    found = description.iterfind(".//class-decl[data-member]")
    return {struct.get("name"): struct for struct in found if struct.get("name").startswith("weft")}


def member_name(member):
    return member.find("var-decl").get("name")


def offset(member):
    return int(member.get("layout-offset-in-bits")) // 8


def size(struct):
    return int(struct.get("size-in-bits")) // 8


def is_spare(member):
    return re.fullmatch(SPARE, member_name(member) or "")


def can_grow(struct):
    """Rows of settings have their size beside them, and kernels take weft_gin by value."""
    sized = member_name(struct.find("data-member")) == "size"
    exceptions = {"weft_setting": True, "weft_gin_state": True, "weft_gin": False}
    return exceptions.get(struct.get("name"), sized)


def remove_members(struct, offsets):
    for member in struct.findall("data-member"):
        if offset(member) in offsets:
            struct.remove(member)


def hide_growth(old, new):
    """Takes off what the rules allow: members at the end, and those in spare room."""
    if can_grow(old) and size(new) > size(old):
        remove_members(new, range(size(old), size(new)))
        new.set("size-in-bits", old.get("size-in-bits"))
    members = old.findall("data-member")
    for member, end in zip(members, [*map(offset, members[1:]), size(old)], strict=True):
        if is_spare(member):
            for struct in (old, new):
                remove_members(struct, range(offset(member), end))


def differences(headers, release):
    """abidiff's report of the changes that the rules forbid, or ""."""
    baseline, current = ElementTree.parse(release / "baseline.xml").getroot(), describe(headers)
    grown = structs(current)
    for name, old in structs(baseline).items():
        if name in grown:
            hide_growth(old, grown[name])
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / "old.xml", Path(folder) / "new.xml"]
        for file, description in zip(files, (baseline, current), strict=True):
            file.write_text(to_text(description))
        result = run("abidiff", "--no-added-syms", "--no-default-suppression", *files)
    return result.stdout + result.stderr if result.returncode else ""


def to_text(description):
    return ElementTree.tostring(description, encoding="unicode") + "\n"


def layout_facts(description):
    for name, struct in sorted(structs(description).items()):
        yield f"sizeof(struct {name}) {'>=' if can_grow(struct) else '=='} {size(struct)}"
        for member in struct.findall("data-member"):
            if member_name(member) and not is_spare(member):
                yield f"offsetof(struct {name}, {member_name(member)}) == {offset(member)}"


def constant_facts(headers):
    for name, value in find(r"^#define (WEFT_\w+) +(\(?[-\d(].*?) *(?:/\*.*)?$", headers):
        if not re.fullmatch(MAY_CHANGE, name) and "void *" not in value:
            yield f"{name} {'>=' if re.fullmatch(MAY_RISE, name) else '=='} {value}"


def assertions(headers, description):
    facts = [*layout_facts(description), *constant_facts(headers)]
    return "".join(f"FROZEN({fact});\n" for fact in facts)


def macros(headers):
    """Names and parameters, but for gin.h's helpers; and pointers, which C cannot assert."""
    found = find(r"^#define (WEFT_(?!GIN_(?:INLINE|LOAD|STORE|DRAW|ANY))\w+)(\([^)]*\))?", headers)
    pointers = find(r"^#define (WEFT_\w+ \(\(void \*\)\w+\))", headers)
    return {name + re.sub(r"\w+", "_", parameters) for name, parameters in found} | set(pointers)


def failed_assertions(headers, release):
    """The compiler's complaints about the release's offsets and constants, and lost macros."""
    source = includes(release) + "#define FROZEN(fact) _Static_assert(fact, #fact)\n"
    source += (release / "offsets.inc").read_text()
    result = compile_against(headers, source, "-fsyntax-only", "-w")
    lost = sorted(macros(release) - macros(headers))
    return result.stderr + "".join(f"the macro {name} is gone or has changed\n" for name in lost)


def record(headers, release):
    shutil.copytree(headers / "weft", release / "weft")
    description = describe(headers)
    (release / "baseline.xml").write_text(to_text(description))
    (release / "offsets.inc").write_text(assertions(headers, description))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    record(Path(sys.argv[1]), Path(sys.argv[2]))
