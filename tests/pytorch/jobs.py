"""Runs tests on several ranks. They are forked, which spares each the import of PyTorch."""

import faulthandler
import functools
import multiprocessing
import multiprocessing.connection
import os
import subprocess
import sys
import tempfile
import time
from datetime import timedelta

import pytest
import torch
import torch.distributed as dist
import weft_torch  # noqa: F401

TIME_LIMIT = 120
SECOND = timedelta(seconds=1)

NEEDS_2_14 = pytest.mark.skipif(torch.__version__ < "2.14", reason="older PyTorch refuses it")

_store_path = None


def store():
    """The job's store, through which ranks can also signal each other without weft."""
    return dist.FileStore(_store_path, -1)


def announce(event):
    store().set(event, "")


def await_event(event):
    store().wait([event], TIME_LIMIT * SECOND)


def eventually(condition):
    while not condition():
        time.sleep(0.005)


def join(rank, ranks, backend="weft", timeout=TIME_LIMIT * SECOND, **options):
    dist.init_process_group(
        backend, store=store(), rank=rank, world_size=ranks, timeout=timeout, **options
    )


def check_sum(group=None):
    total = torch.tensor([dist.get_rank(group) + 1])
    dist.all_reduce(total, group=group)
    assert total.item() == sum(range(dist.get_world_size(group) + 1))


def on_ranks(ranks, joined=True, killed=()):
    """The test runs on each rank, in a weft group unless it joins by itself; see own_rank()."""

    def decorate(test):
        def live(rank, path, arguments):
            global _store_path
            _store_path = path
            os.environ["TEST_RANK"] = str(rank)
            faulthandler.dump_traceback_later(TIME_LIMIT, exit=True, file=sys.__stderr__)
            if torch.cuda.device_count():
                torch.cuda.set_device(rank % torch.cuda.device_count())
            if joined:
                join(rank, ranks)
            test(**arguments)
            if dist.is_initialized():
                dist.destroy_process_group()

        @functools.wraps(test)
        def run(**arguments):
            with tempfile.TemporaryDirectory() as folder:
                fork = multiprocessing.get_context("fork")
                processes = [
                    fork.Process(target=live, args=(rank, f"{folder}/store", arguments))
                    for rank in range(ranks)
                ]
                _supervise(processes, killed)

        return run

    return decorate


def own_rank():
    return int(os.environ["TEST_RANK"])


def _supervise(processes, killed):
    for process in processes:
        process.start()
    running = {process.sentinel: rank for rank, process in enumerate(processes)}
    try:
        while running:
            for sentinel in multiprocessing.connection.wait(running):
                rank = running.pop(sentinel)
                processes[rank].join()
                assert processes[rank].exitcode == (-9 if rank in killed else 0), f"rank {rank}"
    finally:
        for process in processes:
            process.kill()
            process.join()


def run_program(*command, **options):
    return subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        timeout=TIME_LIMIT,
        **options,
    )
