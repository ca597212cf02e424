"""Writes docs/api.md from the public headers, and the tables of docs/settings.md from the settings'
rows. Run it with `cmake --build build --target reference`.

In a header, `/* ---- Title ---- */` begins a section, and any other comment at the margin is about
the declarations that follow it, up to a blank line. A section or a comment that begins with
"Internal" is left out.
"""

import json
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[1]
COMMAND = "cmake --build build --target reference"
MARKER = f"<!-- The rest of this page is written by: {COMMAND} -->\n"
HEADERS = {"weft.h": "Rules", "gin.h": "GIN"}  # and the title of each one's opening comment

Row = dict[str, Any]


def anchor(heading: str) -> str:
    """As GitHub makes it."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def prose(text: str, links: dict[str, str]) -> str:
    """Markdown for plain text, in which `this` and weft's own names are code."""

    def convert(match: re.Match[str]) -> str:
        if match["special"]:
            return "\\" + match[0]
        code = match[0].strip("`")
        link = links.get(code.removesuffix("()"))
        return f"[`{code}`](#{link})" if link else f"`{code}`"

    return re.sub(r"`.*?`|\b(?:weft|WEFT)_\w+(?:\(\))?|(?P<special>[*<|[~$])", convert, text)


# ---- The API ----

PIECE = re.compile(
    r"""(?P<comment>/\*.*?\*/)\n
      | (?P<blank>)\n
      | (?:\#(?!define)[^\n]* | \#define\ WEFT_\w+_H | extern\ "C"\ \{ | \})\n
      | (?P<macro>\#define\ \w+\(.*?\)) .*?(?<!\\)\n
      | (?P<constant>\#define\ .*?)\n
      | WEFT_GIN_INLINE\ (?P<inline>.*?)\n\{\n.*?\n\}\n
      | (?P<type>typedef\ [^\n]*\{\n.*?\n\}\ \w+;)\n
      | (?P<other>(?:WEFT_API|typedef|struct)\ [^;]*;[^\n]*)\n""",
    re.DOTALL | re.VERBOSE,
)


@dataclass
class Entry:
    text: str = ""
    declarations: dict[str, str] = field(default_factory=dict)  # by name

    @property
    def heading(self) -> str:
        return ", ".join(self.declarations)


@dataclass
class Section:
    title: str
    text: str
    entries: list[Entry] = field(default_factory=list)


def comment_text(comment: str) -> str:
    """Each paragraph, and each item of a list, on one line."""
    text = re.sub(r"(?m)^ \* ?", "", comment[2:-2]).strip()
    return re.sub(r"(?<!\n)\n(?!\n|- ) *", " ", text).replace(":\n- ", ":\n\n- ")


def declaration(piece: re.Match[str]) -> tuple[str, str]:
    """Its name, and its code without what callers need not read."""
    code = piece[str(piece.lastgroup)]
    if piece["inline"]:
        code = f"WEFT_GIN_INLINE {code};"
    if prefix := re.match(r"WEFT_\w+ ", code):
        code = code[prefix.end() :].replace("\n" + " " * prefix.end(), "\n")
    bare = re.sub(r"(?s) */\*.*?\*/", "", code)
    pattern = r"(\w+);$" if piece["type"] else r"#define (\w+)|(\w+)[(;[]"
    return "".join(next(re.finditer(pattern, bare)).groups("")), code


def parse(header: str, title: str) -> list[Section]:
    sections: list[Section] = []
    entry, position = Entry(), 0
    while position < len(header):
        piece = PIECE.match(header, position)
        if not piece:
            raise ValueError(f"reference.py cannot read: {header[position:].splitlines()[0]}")
        position = piece.end()
        if piece.lastgroup == "blank":
            entry = Entry()
        elif piece.lastgroup == "comment":
            text = comment_text(piece["comment"])
            if opening := re.match(r"---- (.*?) ----", text):
                sections.append(Section(opening[1], text[opening.end() :].strip()))
            elif not sections:
                sections.append(Section(title, text))
            else:
                entry = Entry(text)
                sections[-1].entries.append(entry)
        elif piece.lastgroup:
            if not entry.text and not entry.declarations:
                sections[-1].entries.append(entry)
            name, code = declaration(piece)
            entry.declarations[name] = code
    for section in sections:
        section.entries = [e for e in section.entries if not e.text.startswith("Internal")]
    return [section for section in sections if not section.title.startswith("Internal")]


def api_reference(sections: list[Section]) -> str:
    entries = [entry for section in sections for entry in section.entries]
    links = {name: anchor(entry.heading) for entry in entries for name in entry.declarations}
    index, parts = ["| Section | Declares |", "|---|---|"], []
    for section in sections:
        names = ", ".join(entry.heading for entry in section.entries)
        index.append(f"| [{section.title}](#{anchor(section.title)}) | {prose(names, links)} |")
        parts += [f"## {section.title}", prose(section.text, links)]
        for entry in section.entries:
            if not entry.text or not entry.declarations:
                what = entry.heading or f'"{entry.text}"'
                raise ValueError(f"{what} needs a comment with declarations right below it")
            others = {name: link for name, link in links.items() if name not in entry.declarations}
            code = "\n".join(entry.declarations.values())
            parts += [f"### {entry.heading}", f"```c\n{code}\n```", prose(entry.text, others)]
    return "".join(f"\n{part}\n" for part in ["\n".join(index), *parts] if part)


# ---- The settings ----


def read_tables(build: Path) -> dict[str, list[Row]]:
    """By owner, for the core and each plugin that was built."""
    command = [build / "tests/bin/setting-rows", *build.glob("lib/weft/weft-*.so")]
    lines = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return {table["owner"]: table["rows"] for table in map(json.loads, lines)}


def bound(row: Row, end: str) -> str:
    """As a user would type it."""
    for unit, size in {"G": 1 << 30, "M": 1 << 20, "K": 1 << 10}.items():
        if row["type"] == "bytes" and row[end] and row[end] % size == 0:
            return f"{row[end] // size}{unit}"
    return str(row[end])


def table_row(row: Row) -> str:
    takes = row["type"]
    if row["choices"]:
        takes = ", ".join(f"`{choice}`" for choice in row["choices"].split(","))
    elif row["min"] or row["max"]:
        takes += f", {bound(row, 'min')} to {bound(row, 'max')}"
    default = ", else ".join(f"`{text}`" for text in (row["alias"], row["default"]) if text)
    meaning = prose(row["help"], {}) + (" **The same on all ranks.**" if row["uniform"] else "")
    return f"| `{row['name']}` | {takes} | {default} | {meaning} |\n"


def unbuilt_tables(page: str, built: dict[str, list[Row]]) -> dict[str, str]:
    """The page's tables, by heading, of plugins that are in the tree and that the build lacks."""
    tables = dict(re.findall(r"(?m)^### (.*)\n\n((?:\|.*\n)+)", page.partition(MARKER)[2]))
    return {
        heading: table
        for heading, table in tables.items()
        for owner in heading.split(", ")
        if owner not in built and (SOURCE / owner.replace("/", "-plugins/")).is_dir()
    }


def settings_reference(page: str, built: dict[str, list[Row]]) -> str:
    owners: dict[str, list[str]] = {}
    for owner, rows in sorted(built.items()):
        if rows:
            head = "| Name | Takes | Default | Meaning |\n|---|---|---|---|\n"
            owners.setdefault(head + "".join(map(table_row, rows)), []).append(owner)
    tables = {", ".join(names): table for table, names in owners.items()}
    tables |= unbuilt_tables(page, built)
    order = sorted(tables, key=lambda heading: (heading != "core", heading))
    return "".join(f"\n### {heading}\n\n{tables[heading]}" for heading in order)


# ---- The pages ----


def below_marker(page: str, generated: str) -> str:
    return page[: page.index(MARKER)] + MARKER + generated


def api_page(page: str) -> str:
    texts = {title: (SOURCE / "api/weft" / name).read_text() for name, title in HEADERS.items()}
    sections = [section for title, text in texts.items() for section in parse(text, title)]
    return below_marker(page, api_reference(sections))


def settings_page(page: str, built: dict[str, list[Row]]) -> str:
    return below_marker(page, settings_reference(page, built))


def main(build: Path) -> None:
    api, settings = SOURCE / "docs/api.md", SOURCE / "docs/settings.md"
    built = read_tables(build)
    for heading in unbuilt_tables(settings.read_text(), built):
        print(f"This build lacks {heading}, whose settings stay on the page as they were.")
    api.write_text(api_page(api.read_text()))
    settings.write_text(settings_page(settings.read_text(), built))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(f"Usage: {sys.argv[0]} BUILD_FOLDER")
    main(Path(sys.argv[1]))
