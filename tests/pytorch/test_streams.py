"""GPU tensors on a fake device: streams, futures and the caching allocator."""

import os
import threading

import fake_device
import pytest
import torch
import torch.distributed as dist
from fake_device import DEVICE, stall, stream
from jobs import SECOND, announce, await_event, eventually, join, on_ranks, own_rank
from torch.distributed.distributed_c10d import _coalescing_manager

pytestmark = pytest.mark.skipif(
    bool(torch.version.cuda or torch.version.hip), reason="this PyTorch loads a real driver"
)

LARGE = 1 << 16


@pytest.fixture(scope="module")
def fake(tmp_path_factory):
    return fake_device.build(tmp_path_factory.mktemp("fake"))


def start(fake, loading="EAGER"):
    os.environ["CUDA_MODULE_LOADING"] = loading
    fake_device.start(fake)
    join(own_rank(), 2, timeout=20 * SECOND)
    fake_device.admit()


def filled(value, count=4):
    return torch.full([count], value).to(DEVICE)


def strided(value):
    return filled(value, 8)[::2]


def values(tensor):
    return torch.empty(tensor.shape, dtype=tensor.dtype).copy_(tensor).unique().tolist()


@pytest.mark.parametrize("loading", ["EAGER", "LAZY"])
@on_ranks(2, joined=False)
def test_results_arrive_in_any_layout(fake, loading):
    start(fake, loading)
    rank, peer = own_rank(), 1 - own_rank()
    for count in [0, 4, LARGE]:
        parts = [filled(-1, count), filled(-1, count)]
        dist.all_gather(parts, filled(rank, count))
        assert [values(part) for part in parts] == ([[0], [1]] if count else [[], []])
        dist.all_to_all_single(swapped := filled(-1, 2 * count), filled(rank + 5, 2 * count))
        dist.all_reduce(swapped)
        assert values(swapped) == ([10, 12] if count else [])
    work = dist.broadcast(tensor := strided(rank + 7), 1, async_op=True)
    assert values(work.get_future().then(lambda done: done.value()[0]).wait()) == [8]
    dist.send(strided(rank), peer)
    assert (dist.recv(tensor), values(tensor)) == (peer, [peer])


@on_ranks(2, joined=False)
def test_no_stream_waits_while_kernels_load_lazily(fake):
    start(fake, "LAZY")
    tensor = filled(own_rank(), LARGE)
    fake_device.wedge()
    dist.broadcast(tensor, 1)
    assert values(tensor) == [1]


@on_ranks(2, joined=False)
def test_a_wait_holds_only_the_current_stream(fake):
    start(fake)
    if own_rank() == 1:
        await_event("went on")
        return dist.broadcast(filled(1), 1)
    with stream(1):
        work = dist.broadcast(tensor := strided(0), 1, async_op=True)
    with stream(2):
        work.wait()
        let_go = stall()
        work.wait()
    with stream(1):
        assert values(filled(3)) == [3]
    announce("went on")
    eventually(work.is_completed)
    let_go()
    with stream(2):
        assert values(tensor) == [1]


@on_ranks(2, joined=False)
def test_a_copy_on_another_stream_keeps_its_source(fake):
    start(fake)
    if own_rank() == 1:
        await_event("waited")
        return dist.broadcast(filled(1), 1)
    work = dist.broadcast(tensor := strided(0), 1, async_op=True)
    with stream(1):
        let_go = stall()
        work.wait()
    announce("waited")
    eventually(work.is_completed)
    values(filled(0))  # whatever reuses memory on the call's stream has run
    let_go()
    with stream(1):
        assert values(tensor) == [1]


@pytest.mark.parametrize("batched", [False, True])
@on_ranks(2, joined=False)
def test_a_future_does_not_wait_for_later_work(fake, batched):
    start(fake)
    if own_rank() == 1:
        await_event("stalled")
        return dist.send(filled(1), 0)
    tensor = strided(0)
    if batched:
        with _coalescing_manager(device=DEVICE, async_ops=True) as manager:
            dist.irecv(tensor, 1)
    future = (manager.works[0] if batched else dist.irecv(tensor, 1)).get_future()
    let_go = stall()
    announce("stalled")
    with stream(1):
        assert values(future.wait()[0]) == [1]
    let_go()


@on_ranks(2, joined=False)
def test_a_host_that_runs_ahead_keeps_no_buffers(fake):
    start(fake)
    source, results = filled(own_rank() + 1, LARGE), [filled(0, LARGE) for _ in range(3)]
    before = fake_device.blocks()
    if own_rank() == 1:
        await_event("ahead")
    for result in results:
        whole = torch.empty(2 * LARGE, dtype=source.dtype, device=DEVICE)
        dist.all_gather([whole[:LARGE], whole[LARGE:]], torch.empty_like(source).copy_(source))
        result.copy_(whole[LARGE:])
        del whole
        assert fake_device.blocks() == before
    announce("ahead")
    assert [values(result) for result in results] == [[2]] * 3


@on_ranks(2, joined=False)
def test_the_drivers_pool_gets_no_buffer_back_early(fake):
    os.environ["PYTORCH_ALLOC_CONF"] = "backend:cudaMallocAsync"
    start(fake)
    before = fake_device.blocks()
    if own_rank() == 1:
        await_event("ahead")
    dist.all_reduce(filled(1))
    if own_rank() == 0:
        assert fake_device.blocks() == before + 1
        announce("ahead")
    eventually(lambda: fake_device.blocks() == before)


@on_ranks(2, joined=False)
def test_a_barrier_follows_the_stream(fake):
    start(fake)
    if own_rank() == 1:  # which has used no GPU
        dist.recv(torch.zeros(4, dtype=torch.int64), 0)
        work = dist.barrier(async_op=True)
        await_event("called")
        with pytest.raises(dist.DistBackendError, match="still pending"):
            work.wait(SECOND / 5)
        announce("seen")
        return work.wait()
    dist.send(filled(0), 1)
    let_go = stall()
    work = dist.barrier(async_op=True)
    announce("called")
    await_event("seen")
    let_go()
    work.wait()
    assert work.is_completed()


@on_ranks(2, joined=False)
def test_threads_make_no_context_on_another_gpu(fake):
    start(fake)
    nothing = filled(0, 0)
    thread = threading.Thread(target=dist.broadcast, args=[nothing, 1])
    thread.start()
    thread.join()
    before = fake_device.blocks()
    if own_rank() == 1:
        await_event("dropped")
    dist.broadcast(strided(own_rank()), 1, async_op=True)
    announce("dropped")
    eventually(lambda: fake_device.blocks() == before)
    assert (fake_device.stray_contexts(), fake_device.has_context(0)) == (0, False)


def test_a_failure_after_the_wait_is_heard(fake, capfd):
    @on_ranks(2, joined=False)
    def truncate():
        start(fake)
        if own_rank() == 1:
            await_event("went on")
            dist.send(filled(1, 8), 0)
        else:
            dist.recv(filled(0), 1)
            announce("went on")
        backend = dist.group.WORLD._get_backend(DEVICE)
        eventually(lambda: backend.get_error().name == "COMM_ERROR")

    truncate()
    assert "give it a larger buffer" in capfd.readouterr().err
