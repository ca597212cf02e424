"""What bench/compare measures, and its arithmetic."""

import statistics
from dataclasses import dataclass

from programs import CORES


@dataclass(frozen=True)
class Setting:
    name: str
    ranks: int
    tcp: bool = False
    mem_alloc: bool = False

    def title(self) -> str:
        place = "over TCP" if self.tcp else "on one host"
        memory = ", weft_mem_alloc buffers" if self.mem_alloc else ""
        return f"{self.ranks} ranks on {CORES} cores, {place}{memory}"


@dataclass
class Cell:
    operation: str
    bytes: int
    algorithm: str
    rounds_us: dict[str, list[float]]
    median_us: dict[str, float]
    fastest_peer: str
    ratio: float


@dataclass
class Outcome:
    setting: Setting
    cells: list[Cell]
    grid_mean: float
    allreduce_mean: float | None
    worst_cell: Cell


def make_cell(operation: str, size: int, algorithm: str, rounds: dict[str, list[float]]) -> Cell:
    medians = {library: statistics.median(times) for library, times in rounds.items()}
    fastest = min((library for library in medians if library != "weft"), key=medians.__getitem__)
    ratio = medians[fastest] / medians["weft"]
    return Cell(operation, size, algorithm, rounds, medians, fastest, ratio)


def summarise(setting: Setting, cells: list[Cell]) -> Outcome:
    allreduce = [cell.ratio for cell in cells if cell.operation == "allreduce"]
    return Outcome(
        setting,
        cells,
        grid_mean=statistics.geometric_mean(cell.ratio for cell in cells),
        allreduce_mean=statistics.geometric_mean(allreduce) if allreduce else None,
        worst_cell=min(cells, key=lambda cell: cell.ratio),
    )
