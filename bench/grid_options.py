"""The grid of operations and sizes that the comparisons time, and the options that cut it down."""

import argparse

from arguments import add_names, between, format_size, list_of, parse_size

OPERATIONS = ["pingpong", "allreduce", "allgather", "reduce_scatter", "alltoall", "broadcast"]
SIZES = [8, 4 << 10, 64 << 10, 1 << 20, 16 << 20]


def add_grid_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_names(parser, "--operations", OPERATIONS)
    shown = f"default: {', '.join(map(format_size, SIZES))}"
    add("--sizes", type=list_of(parse_size), default=SIZES, metavar="LIST", help=shown)
    add("--rounds", type=between(1, 1000), default=5, metavar="N", help="default: 5")
    add("--ms", type=between(1, 5000), default=30, help="time for a cell in a round (default: 30)")
    add("--json", action="store_true", help="print JSON instead of tables")
