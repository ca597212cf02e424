"""Lists, names, numbers and sizes as people type them on a command line."""

import argparse
import re
from collections.abc import Callable, Sequence
from typing import TypeVar

UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}
MAX_BYTES = 4 << 30  # MPI's counts are ints

T = TypeVar("T")


def list_of(parse: Callable[[str], T]) -> Callable[[str], list[T]]:
    def parse_list(text: str) -> list[T]:
        items = [item.strip() for item in re.split("[,;]", text) if item.strip()]
        return list(dict.fromkeys(parse(item) for item in items or [""]))

    return parse_list


def one_of(names: Sequence[str]) -> Callable[[str], str]:
    def parse_name(text: str) -> str:
        for name in names:
            if name.replace("_", "") == re.sub("[-_ ]", "", text).lower():
                return name
        raise argparse.ArgumentTypeError(f"'{text}' is not one of {', '.join(names)}")

    return parse_name


def add_names(parser: argparse.ArgumentParser, option: str, names: list[str]) -> None:
    """An option that picks some of the names, and by default all."""
    parse, shown = list_of(one_of(names)), f"default: {', '.join(names)}"
    parser.add_argument(option, type=parse, default=names, metavar="LIST", help=shown)


def between(low: int, high: int) -> Callable[[str], int]:
    def parse_number(text: str) -> int:
        if not text.strip().isdecimal() or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"'{text}' is not a number from {low} to {high}")
        return int(text)

    return parse_number


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([KMG]?)I?B?", text.upper())
    size = int(float(match[1]) * UNITS[match[2]]) if match else 0
    if not 0 < size <= MAX_BYTES:
        raise argparse.ArgumentTypeError(f"'{text}' is not a size from 1 to 4G, such as 8 or 64K")
    return size


def format_size(size: int) -> str:
    unit = max((unit for unit in UNITS if size % UNITS[unit] == 0), key=UNITS.__getitem__)
    return f"{size // UNITS[unit]}{unit}"
