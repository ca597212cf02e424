"""Rows of results, as aligned text or as JSON."""

import json
from collections.abc import Mapping, Sequence

Row = dict[str, object]


def cell_text(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.2f}" if isinstance(value, float) else str(value)


def print_table(rows: Sequence[Row], title: str = "") -> None:
    """Lists, such as the time of each round, are for JSON only."""
    names = [name for name, value in rows[0].items() if not isinstance(value, list)]
    lines = [names, *([cell_text(row[name]) for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print(f"\n{title}".rstrip())
    for line in lines:
        print("  ".join(cell.rjust(width) for cell, width in zip(line, widths, strict=True)))


def print_json(name: str, version: int, members: Mapping[str, object]) -> None:
    print(json.dumps({"format": name, "format_version": version, **members}, indent=1))
