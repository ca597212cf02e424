"""The measurements of bench/pytorch, by the method of grid.c. Takes and prints JSON."""

import json
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
import torch._dynamo  # DDP imports it, which would take each rank seconds
import torch.distributed as dist
import weft_torch
from programs import progress

RANKS = 2
REWRITE_BYTES = 64 << 10
BATCH = 16
WARM_UP_SAMPLES = 3
MIN_SAMPLES = 7
DDP_LAYERS, DDP_BATCH = 8, 32

LIBRARIES = {
    "gloo": ("gloo", {}),
    "weft": ("weft", {}),
    "weft_tcp": ("weft", {"WEFT_NET": "socket"}),
    "weft_malloc": ("weft", {"DDP_DISABLE_COMM_MEM": "1"}),  # differs in DDP alone
}

all_gather = getattr(dist, "all_gather_single", dist.all_gather_into_tensor)
reduce_scatter = getattr(dist, "reduce_scatter_single", dist.reduce_scatter_tensor)


class Cell:
    def __init__(self, operation: str, size: int, rank: int) -> None:
        self.operation, self.rank, self.epoch = operation, rank, 0
        inputs = RANKS if operation in ("reduce_scatter", "alltoall") else 1
        outputs = RANKS if operation in ("allgather", "alltoall") else 1
        count = max(size // 4 // max(inputs, outputs), 1)
        self.pattern = (torch.arange(count * inputs) % 1021).float()
        self.input = torch.empty(count * inputs)
        in_place = operation in ("allreduce", "broadcast")
        self.output = self.input if in_place else torch.empty(count * outputs)
        calls: dict[str, Callable[[], object]] = {
            "pingpong": self.pingpong,
            "allreduce": partial(dist.all_reduce, self.input),
            "allgather": partial(all_gather, self.output, self.input),
            "reduce_scatter": partial(reduce_scatter, self.output, self.input),
            "alltoall": partial(dist.all_to_all_single, self.output, self.input),
            "broadcast": partial(dist.broadcast, self.input, 0),
        }
        self.call = calls[operation]

    def pingpong(self) -> None:
        if self.rank == 0:
            dist.send(self.input, 1)
            dist.recv(self.output, 1)
        else:
            dist.recv(self.output, 0)
            dist.send(self.output, 0)

    def rewrite_input(self) -> None:
        self.epoch += 1
        if self.rank == 0 or self.operation not in ("pingpong", "broadcast"):
            torch.add(self.pattern, self.epoch + 131 * self.rank, out=self.input)

    def check(self, calls: int) -> None:
        inputs = [self.pattern + self.epoch + 131 * rank for rank in range(RANKS)]
        if self.operation in ("reduce_scatter", "alltoall"):
            inputs = [whole.chunk(RANKS)[self.rank] for whole in inputs]
        if self.operation in ("allgather", "alltoall"):
            wanted = torch.cat(inputs)
        elif self.operation in ("pingpong", "broadcast"):
            wanted = inputs[0]
        else:  # an all-reduce in place doubles its own result
            doublings = calls - 1 if self.operation == "allreduce" else 0
            wanted = (inputs[0] + inputs[1]) * 2**doublings
        if not torch.equal(self.output, wanted):
            raise RuntimeError(f"wrong result in {self.operation}")


def slowest(seconds: float) -> float:
    dist.all_reduce(value := torch.tensor(seconds), dist.ReduceOp.MAX)
    return float(value)


def time_calls(call: Callable[[], object], calls: int) -> float:
    dist.barrier()
    start = time.perf_counter()
    for _ in range(calls):
        call()
    elapsed = time.perf_counter() - start
    dist.barrier()
    return elapsed / calls


def median_us(sample: Callable[[], float], seconds: float) -> float:
    """The slowest rank's, of as many samples as fit."""
    for _ in range(WARM_UP_SAMPLES):
        start = time.perf_counter()
        sample()
    samples = max(MIN_SAMPLES, int(seconds / slowest(time.perf_counter() - start)))
    return 1e6 * slowest(statistics.median(sample() for _ in range(samples)))


def time_cell(operation: str, size: int, rank: int, seconds: float) -> float:
    cell = Cell(operation, size, rank)
    calls = 1 if size >= REWRITE_BYTES else BATCH

    def sample() -> float:
        cell.rewrite_input()
        return time_calls(cell.call, calls) / (2 if operation == "pingpong" else 1)

    median = median_us(sample, seconds)
    cell.check(calls)
    return median


def time_ddp(width: int, seconds: float) -> float:
    nn = torch.nn
    layers = [nn.Sequential(nn.Linear(width, width), nn.ReLU()) for _ in range(DDP_LAYERS)]
    model = nn.parallel.DistributedDataParallel(nn.Sequential(*layers))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    torch.manual_seed(dist.get_rank())
    batch = torch.randn(DDP_BATCH, width)

    def step() -> None:
        optimizer.zero_grad()
        (model(batch) - 1).square().mean().backward()
        optimizer.step()

    median = median_us(partial(time_calls, step, 1), seconds)
    weights = next(model.parameters()).detach()
    dist.broadcast(first_ranks := weights.clone(), 0)
    if not torch.equal(weights, first_ranks):
        raise RuntimeError("the ranks' models differ after DDP")
    return median


def run_rank(rank: int, library: str, plan: dict[str, Any], folder: str) -> None:
    backend, variables = LIBRARIES[library]
    os.environ.update(variables)
    os.sched_setaffinity(0, [plan["cpus"][rank]])
    dist.init_process_group(backend, f"file://{folder}/store", rank=rank, world_size=RANKS)
    seconds = plan["ms"] / 1000
    grid = [] if library == "weft_malloc" else plan["grid"]
    times = {f"{name} {size}": time_cell(name, size, rank, seconds) for name, size in grid}
    times["ddp"] = time_ddp(plan["width"], 10 * seconds)
    dist.destroy_process_group()
    if rank == 0:
        Path(folder, "times").write_text(json.dumps(times))


def main(plan: dict[str, Any]) -> None:
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for number in range(plan["rounds"]):
        progress(f"round {number + 1} of {plan['rounds']}")
        for library in sorted(LIBRARIES, reverse=number % 2 == 1):
            with tempfile.TemporaryDirectory() as folder:
                arguments = (library, plan, folder)
                torch.multiprocessing.start_processes(
                    run_rank, arguments, RANKS, start_method="fork"
                )
                for cell, microseconds in json.loads(Path(folder, "times").read_text()).items():
                    times[cell][library].append(microseconds)
    versions = {"weft": weft_torch.__version__, "torch": torch.__version__}
    print(json.dumps({"versions": versions, "times": times}))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
