"""Making and ending groups, their failures, and their memory."""

import gc
import os
import signal
import time
from contextlib import nullcontext
from pathlib import Path

import pytest
import torch
import torch.distributed as dist
import weft_torch
from jobs import (
    NEEDS_2_14,
    SECOND,
    announce,
    await_event,
    check_sum,
    eventually,
    join,
    on_ranks,
    own_rank,
)
from torch.distributed.distributed_c10d import SHRINK_ABORT, _abort_process_group


@on_ranks(4)
def test_subgroups():
    for ranks in [[0, 1], [1, 3], [2], [0, 2, 3]]:
        group = dist.new_group(ranks)
        if own_rank() in ranks:
            dist.broadcast(tensor := torch.tensor(own_rank()), ranks[-1], group)
            assert tensor.item() == ranks[-1]
            dist.destroy_process_group(group)
    check_sum()
    if own_rank() % 2:
        group = dist.new_group([1, 3], use_local_synchronization=True)
        with pytest.raises(dist.DistBackendError, match=r"MISMATCH.* global ranks \[1, 3\]"):
            dist.all_reduce(torch.ones(own_rank()), group=group)


@on_ranks(4)
def test_groups_that_each_rank_names_for_itself_stay_apart():
    members = [own_rank() % 2, own_rank() % 2 + 2]
    for _ in range(3):
        group = dist.new_group(members, timeout=20 * SECOND)
        dist.all_reduce(tensor := torch.tensor(1 << own_rank()), group=group)
        assert tensor.item() == sum(1 << rank for rank in members)


@on_ranks(4)
def test_split():
    for _ in range(2):
        members = [0, 2] if own_rank() % 2 == 0 else [1, 3]
        half = dist.group.WORLD.split_group(members, group_name="half")
        half.allreduce([tensor := torch.tensor(own_rank())]).wait()
        assert (half.rank(), tensor.item()) == (own_rank() // 2, sum(members))
    assert (dist.group.WORLD.split_group([1]) is None) == (own_rank() != 1)
    check_sum()


@on_ranks(3)
def test_a_subgroup_of_a_group_with_a_bound_device():
    dist.group.WORLD.bound_device_id = torch.device("cuda", 0)  # as init's device_id does
    group = dist.new_group([0, 2])
    if own_rank() != 1:
        check_sum(group)


@pytest.mark.cuda
@on_ranks(3, joined=False)
def test_split_group_with_a_bound_device():
    join(own_rank(), 3, device_id=torch.cuda.current_device())
    group = dist.split_group(split_ranks=[[0, 2], [1]])
    dist.all_reduce(tensor := torch.ones(1, device="cuda"), group=group)
    assert tensor.item() == (1 if own_rank() == 1 else 2)


@on_ranks(3)
def test_shrink_around_a_rank_that_lives():
    if own_rank() == 1:
        return await_event("shrunk")
    assert dist.shrink_group([1]).size() == 2
    check_sum()
    announce("shrunk")


@on_ranks(3, killed=[0])
def test_a_death_is_named_and_the_rest_shrink():
    if own_rank() == 0:
        await_event("waiting 1")
        await_event("waiting 2")
        os.kill(os.getpid(), signal.SIGKILL)
    work = dist.all_reduce(torch.ones(1), async_op=True)
    future = work.get_future()
    announce(f"waiting {own_rank()}")
    with pytest.raises(RuntimeError, match=r"rank 0 .*WEFT_ERR_PEER"):
        future.wait()
    with pytest.raises(dist.DistBackendError, match=r"rank 0 .*WEFT_ERR_PEER"):
        work.wait()
    dist.shrink_group([0], shrink_flags=SHRINK_ABORT)
    assert dist.get_rank() == own_rank() - 1
    check_sum()


@on_ranks(3, joined=False)
def test_init_again_on_one_store_leaks_nothing():
    def resources():
        gc.collect()
        return [len(list(Path("/proc/self", kind).iterdir())) for kind in ("fd", "task")]

    for turn in range(6):
        join((own_rank() + turn) % 3, 3)
        check_sum()
        dist.destroy_process_group()
        if turn == 0:
            at_first = resources()
    eventually(lambda: resources() == at_first)


@pytest.mark.parametrize("absent", [0, 2])
@on_ranks(3, joined=False)
def test_a_failed_init_names_the_absentee_and_spoils_no_other(absent):
    if own_rank() != absent:
        with pytest.raises(dist.DistBackendError, match=f"rank {absent} never joined"):
            join(own_rank(), 3, timeout=SECOND)
    announce(f"failed {own_rank()}")
    for rank in range(3):
        await_event(f"failed {rank}")
    dist.distributed_c10d._world.group_count = 0  # as in a process that has been restarted
    join(own_rank(), 3)
    check_sum()


@on_ranks(2, joined=False)
def test_beside_other_back_ends_and_under_debug_checks():
    join(own_rank(), 2, "gloo")
    check_sum(dist.new_group(backend="weft"))
    check_sum(dist.new_group(backend="cpu:weft,cuda:gloo"))
    dist.set_debug_level(dist.DebugLevel.DETAIL)
    check_sum(dist.new_group(backend="weft"))


@on_ranks(1, joined=False)
def test_a_subgroup_leaves_the_trace_alone(tmp_path):
    os.environ["WEFT_TRACE"] = str(tmp_path / "trace.json")
    join(0, 1)
    for _ in range(5000):  # so that some are in the file
        dist.barrier()
    check_sum(dist.new_group())
    dist.destroy_process_group()
    assert (tmp_path / "trace.json").read_text().count('"barrier"') >= 5000


@on_ranks(3)
def test_a_mismatch_names_the_odd_rank():
    with pytest.raises(dist.DistBackendError, match=r"rank 2 .*WEFT_ERR_MISMATCH"):
        dist.all_reduce(torch.ones(5 if own_rank() == 2 else 4))


@NEEDS_2_14
@on_ranks(3)
def test_monitored_barrier():
    dist.monitored_barrier()
    if own_rank() == 1:
        return await_event("timed out")
    with pytest.raises(dist.DistBackendError, match=r"rank 1 .*WEFT_ERR_TIMEOUT"):
        dist.monitored_barrier(timeout=SECOND / 2, wait_all_ranks=True)
    announce("timed out")
    assert dist.group.WORLD._get_backend(torch.device("cpu")).get_error().name == "TIMEOUT"


@on_ranks(3)
def test_a_timeout_names_the_late_rank():
    if own_rank() == 1:
        return await_event("timed out")
    dist.group.WORLD.set_timeout(SECOND / 2)
    with pytest.raises(dist.DistBackendError, match=r"rank 1 .*WEFT_ERR_TIMEOUT"):
        check_sum()
    announce("timed out")


@on_ranks(2)
def test_a_message_that_does_not_fit():
    if own_rank() == 0:
        dist.send(torch.ones(3), 1)
    else:
        with pytest.raises(dist.DistBackendError, match="12 bytes for a buffer of 8"):
            dist.recv(torch.ones(2), 0)
    check_sum()


@on_ranks(2)
def test_abort_ends_one_group_on_all_ranks():
    group = dist.new_group()
    if own_rank() == 0:
        _abort_process_group(group)
    else:
        with pytest.raises(dist.DistBackendError, match=r"rank 0 .* aborted"):
            check_sum(group)
    check_sum()
    _abort_process_group()


@on_ranks(2)
def test_destroy_finishes_collectives_and_cancels_receives():
    world = dist.group.WORLD
    receive = dist.irecv(torch.ones(1))
    future = dist.all_reduce(torch.ones(1 << 22), async_op=True).get_future()
    dist.destroy_process_group()
    assert (future.wait()[0] == 2).all()
    with pytest.raises(dist.DistBackendError, match="cancelled"):
        receive.wait()
    with pytest.raises(dist.DistBackendError, match="has been destroyed"):
        world.barrier()


@pytest.mark.parametrize("received", [True, False])
@on_ranks(2)
def test_destroy_waits_for_a_send_that_may_yet_be_received(received):
    large = torch.full([1 << 22], own_rank() + 1)
    if received and own_rank() == 1:
        await_event("destroying")
        time.sleep(0.1)
        dist.recv(large, 0)
        assert (large == 1).all()
        return
    work = dist.isend(large, 1 - own_rank())
    announce("destroying")
    dist.destroy_process_group()
    with nullcontext() if received else pytest.raises(dist.DistBackendError, match="destroyed"):
        work.wait()


@on_ranks(2)
def test_data_loaders_fork():
    def collate(batch):
        with pytest.raises(dist.DistBackendError, match="forked child"):
            check_sum()
        return torch.tensor(batch)

    loader = torch.utils.data.DataLoader(
        range(8), 2, num_workers=2, collate_fn=collate, multiprocessing_context="fork"
    )
    pending = dist.irecv(received := torch.zeros(1), 1 - own_rank())
    for step, batch in enumerate(loader):
        dist.all_reduce(batch)
        assert batch.tolist() == [4 * step, 4 * step + 2]
    dist.send(torch.ones(1), 1 - own_rank())
    pending.wait()
    assert received.item() == 1


def is_wefts(tensor):
    for line in Path("/proc/self/maps").read_text().splitlines():
        low, high = (int(address, 16) for address in line.split()[0].split("-"))
        if low <= tensor.data_ptr() < high:
            return "memfd:weft" in line
    return False


@on_ranks(2)
def test_tensors_in_wefts_memory_outlive_their_group():
    tensor = weft_torch.empty(1024, 1024, dtype=torch.bfloat16).fill_(1)
    assert is_wefts(tensor) and not is_wefts(tensor.clone())
    assert weft_torch.empty((0, 3)).shape == (0, 3)
    with pytest.raises(ValueError, match="uses weft"):
        weft_torch.empty(1, group=dist.new_group(backend="gloo"))
    with pytest.raises(dist.DistBackendError, match="WEFT_ERR_NO_MEMORY"):
        weft_torch.empty(1 << 50)
    dist.all_reduce(tensor)
    dist.destroy_process_group()
    gc.collect()
    assert tensor.shape == (1024, 1024) and (tensor == 2).all()
    del tensor
    assert "memfd:weft" not in Path("/proc/self/maps").read_text()


@pytest.mark.skipif(torch.cuda.device_count() > 0, reason="there the user decides")
@on_ranks(2)
def test_ddp_puts_its_buckets_in_wefts_memory():
    model = torch.nn.parallel.DistributedDataParallel(
        torch.nn.Linear(64, 64), gradient_as_bucket_view=True
    )
    model(torch.ones(64)).sum().backward()
    assert is_wefts(model.module.weight.grad)
