"""Overlap, futures, the GIL and signals."""

import gc
import os
import signal
import sys
import threading
import time
import weakref

import pytest
import torch
import torch.distributed as dist
from jobs import SECOND, announce, await_event, check_sum, eventually, on_ranks, own_rank
from torch.distributed.distributed_c10d import _coalescing_manager

LARGE = 4 << 20


@on_ranks(2)
def test_work_proceeds_while_no_rank_waits():
    time.sleep(0.3)  # the worker goes to sleep
    peer = 1 - own_rank()
    reduced, received = torch.ones(LARGE), torch.zeros(LARGE, 2)[:, 0]
    dist.all_reduce(reduced, async_op=True)
    dist.irecv(received, peer)
    dist.isend(torch.ones(LARGE), peer)
    gc.collect()
    eventually(lambda: bool((reduced == 2).all() and (received == 1).all()))


@on_ranks(2)
def test_futures_complete_in_any_order(device):
    tensors = [torch.zeros(3, device=device) for _ in range(3)]
    if own_rank() == 1:
        await_event("posted")
        dist.send(tensors[1] + 1, 0, tag=1)
        await_event("second came")
        dist.send(tensors[0] + 5, 0, tag=0)
        return dist.all_reduce(tensors[2] + 7)
    works = [dist.irecv(tensors[tag], 1, tag=tag) for tag in (0, 1)]
    works.append(dist.all_reduce(tensors[2], async_op=True))
    futures = [work.get_future().then(lambda done: done.value()[0] * 2) for work in works]
    announce("posted")
    assert futures[1].wait().tolist() == [2] * 3
    assert not works[0].is_completed() and not futures[2].done()
    announce("second came")
    assert [future.wait()[0].item() for future in futures] == [10, 2, 14]
    assert all(work.is_completed() and work.get_future().done() for work in works)
    assert works[2].result()[0].tolist() == [7] * 3


@on_ranks(2)
def test_a_callback_may_wait_for_another_call():
    def reduce_again(done):
        return dist.all_reduce(done.value()[0], async_op=True).get_future().wait()[0]

    if own_rank() == 1:
        await_event("chained")
    future = dist.all_reduce(torch.ones(LARGE), async_op=True).get_future().then(reduce_again)
    announce("chained")
    assert (future.wait() == 4).all()


@on_ranks(2)
def test_many_calls_from_several_threads():
    def exchange(tag):
        for step in range(200):
            work = dist.isend(torch.tensor([tag, step]), 1 - own_rank(), tag=tag)
            dist.recv(received := torch.zeros(2, dtype=torch.int64), 1 - own_rank(), tag=tag)
            work.wait()
            results.append(received.tolist() == [tag, step])

    results = []
    threads = [threading.Thread(target=exchange, args=[tag]) for tag in range(3)]
    for thread in threads:
        thread.start()
    tensors = [torch.full([step], step) for step in range(500)]
    futures = [dist.all_reduce(tensor, async_op=True).get_future() for tensor in tensors]
    for step, future in reversed(list(enumerate(futures))):
        assert future.wait()[0].tolist() == [2 * step] * step
    for thread in threads:
        thread.join()
    assert results == [True] * 600


@on_ranks(2)
def test_groups_may_be_waited_for_in_any_order():
    groups = [dist.new_group(), dist.new_group()]
    tensors = [torch.ones(LARGE), torch.ones(LARGE)]
    first, second = own_rank(), 1 - own_rank()
    work = dist.all_reduce(tensors[first], group=groups[first], async_op=True)
    dist.all_reduce(tensors[second], group=groups[second])
    work.wait()
    assert all((tensor == 2).all() for tensor in tensors)


@on_ranks(2)
def test_messages_of_a_batch_wait_for_none_of_the_others():
    received = torch.zeros(LARGE)
    with _coalescing_manager(device=received.device, async_ops=True) as manager:
        dist.send(torch.ones(LARGE), 1 - own_rank())
        dist.recv(received, 1 - own_rank())
    assert (manager.works[0].get_future().wait()[1] == 1).all()


@on_ranks(2)
def test_a_barrier_covers_earlier_collectives():
    for step in range(1, 20):
        gathered, strided = [torch.zeros(2), torch.zeros(2)], torch.full([4], step)[::2]
        dist.all_gather(gathered, torch.full([2], float(step)), async_op=True)
        dist.all_reduce(strided, async_op=True)
        dist.barrier()
        assert (gathered[1][1], strided[1]) == (step, 2 * step)


@on_ranks(2)
def test_a_pending_call_keeps_memory_that_its_tensor_gives_up():
    if own_rank() == 0:
        work = dist.isend(tensor := torch.ones(LARGE), 1)
        tensor.data = torch.empty(0)
        tensor = torch.zeros(LARGE)
        announce("given up")
        return work.wait()
    await_event("given up")
    dist.recv(received := torch.zeros(LARGE), 0)
    assert (received == 1).all()


@on_ranks(2)
def test_tensors_are_let_go():
    for wait in [False, True]:
        tensor = torch.ones(LARGE)
        storage = weakref.ref(tensor.untyped_storage())
        work = dist.all_reduce(tensor, async_op=True)
        if wait:
            work.wait()
        del tensor, work
        eventually(lambda storage=storage: storage() is None)


@on_ranks(2)
def test_a_wait_releases_the_gil_and_the_core():
    if own_rank() == 0:
        threading.Timer(1, announce, ["python ran"]).start()
    else:
        await_event("python ran")
    start = time.process_time()
    check_sum()
    assert time.process_time() - start < 0.5


@pytest.mark.parametrize("query", ["is_completed", "get_future"])
@on_ranks(2)
def test_a_query_while_the_worker_needs_the_gil(query):
    """The worker does to let go of a storage that Python still has."""
    if own_rank() == 1:
        await_event("started")
    sys.setswitchinterval(10)
    storage = torch.ones(2).untyped_storage()
    output = torch.zeros(2)
    work = dist.all_to_all_single(output, torch.empty(0).set_(storage), async_op=True)
    announce("started")
    until = time.monotonic() + 0.3
    while time.monotonic() < until:
        pass
    getattr(work, query)()
    work.wait()
    assert output.tolist() == [1, 1]


@on_ranks(2)
def test_a_wait_may_time_out_and_be_repeated():
    if own_rank() == 1:
        await_event("timed out")
    work = dist.all_reduce(tensor := torch.ones(1), async_op=True)
    if own_rank() == 0:
        with pytest.raises(dist.DistBackendError, match=r"after 100 ms.*still pending"):
            work.wait(SECOND / 10)
        announce("timed out")
    work.wait()
    assert tensor.item() == 2


def interrupt_soon():
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()


def wait_for_future():
    try:
        dist.barrier(async_op=True).get_future().wait()
    finally:
        time.sleep(0)  # Python handles the signal by now


def destroy_while_sending():
    dist.isend(torch.ones(LARGE), 1, tag=1)
    dist.destroy_process_group()


WAITS = {
    "collective": dist.barrier,
    "recv": lambda: dist.recv(torch.ones(1), 1),
    "future": wait_for_future,
    "destroy-sending": destroy_while_sending,
    "destroy": lambda: (dist.barrier(async_op=True), dist.destroy_process_group()),
}


@pytest.mark.parametrize("wait", WAITS)
@on_ranks(2)
def test_ctrl_c_ends_a_wait_and_tells_the_peer(wait):
    if own_rank() == 0:
        with pytest.raises(KeyboardInterrupt):
            interrupt_soon()
            WAITS[wait]()
    else:
        with pytest.raises(dist.DistBackendError, match=r"rank 0 .* aborted"):
            dist.recv(torch.ones(1), 0)


@on_ranks(1, joined=False)
def test_ctrl_c_ends_the_wait_for_other_ranks():
    for rank in [0, 1]:
        with pytest.raises(KeyboardInterrupt):
            interrupt_soon()
            dist.init_process_group("weft", store=dist.HashStore(), rank=rank, world_size=2)


@on_ranks(2)
def test_a_handler_that_raises_nothing_disturbs_nothing():
    signal.signal(signal.SIGINT, lambda *_: announce("handled"))
    if own_rank() == 0:
        interrupt_soon()
    else:
        await_event("handled")
        time.sleep(0.2)
    future = dist.barrier(async_op=True).get_future()
    check_sum()
    future.wait()


@on_ranks(2)
def test_the_profiler_sees_calls():
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        check_sum()
    assert "weft:all_reduce" in [event.name for event in profile.events()]


@pytest.fixture
def eager_loading(monkeypatch):
    monkeypatch.setenv("CUDA_MODULE_LOADING", "EAGER")


@pytest.mark.cuda
@on_ranks(2)
def test_calls_follow_the_current_stream(eager_loading):
    first, second = torch.cuda.Stream(), torch.cuda.Stream()
    for step in [1, 2]:  # contiguous, and through a copy
        with torch.cuda.stream(first):
            tensor = torch.zeros(LARGE, device="cuda")[::step]
            torch.cuda._sleep(500_000_000)
            work = dist.all_reduce(tensor.fill_(1), async_op=True)
        with torch.cuda.stream(second):
            work.wait()
            assert (tensor == 2).all()


@pytest.mark.cuda
@on_ranks(2)
def test_a_late_peer_holds_up_neither_the_host_nor_the_stream(eager_loading):
    tensor, other = torch.ones(LARGE, device="cuda"), torch.ones(1, device="cuda")
    if own_rank() == 1:
        await_event("went on")
    work = dist.all_reduce(tensor, async_op=True)
    assert (other + 1).item() == 2
    work.wait()
    announce("went on")
    assert (tensor == 2).all()
