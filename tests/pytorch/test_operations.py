"""Each operation gives on weft what it gives on Gloo."""

import itertools
from dataclasses import dataclass, replace

import pytest
import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as functional
from jobs import check_sum, join, on_ranks, own_rank
from torch.distributed import ReduceOp
from torch.distributed.distributed_c10d import _coalescing_manager

RANKS = 3
ROOT = 1
FLOATS = [torch.float32, torch.float64, torch.float16, torch.bfloat16]
INTEGERS = [torch.int8, torch.uint8, torch.int32, torch.int64]
DTYPES = [*FLOATS, *INTEGERS, torch.bool, torch.complex64]
BITWISE = [ReduceOp.BAND, ReduceOp.BOR, ReduceOp.BXOR]

all_gather_single = getattr(dist, "all_gather_single", dist.all_gather_into_tensor)
reduce_scatter_single = getattr(dist, "reduce_scatter_single", dist.reduce_scatter_tensor)


@dataclass(frozen=True)
class Case:
    group: object = None
    device: str = "cpu"
    dtype: torch.dtype = torch.float32
    rows: int = 5
    layout: str = "contiguous"
    async_op: bool = False
    op: object = ReduceOp.SUM

    def tensor(self, blocks=1, seed=0, rank=None):
        """Small whole numbers, so that results are exact in any order."""
        rank = own_rank() if rank is None else rank
        random = torch.Generator().manual_seed(seed * RANKS + rank)
        values = torch.randint(4, (2, self.rows * blocks, 2), generator=random)
        values = values[0] + 1j * values[1] if self.dtype.is_complex else values[0]
        values = values.to(self.device, self.dtype)
        if self.layout == "transposed":
            return values.t().contiguous().t()
        return values.repeat_interleave(2, 1)[:, ::2] if self.layout == "strided" else values

    def tensors(self, blocks=(1,) * RANKS, seed=1):
        return [self.tensor(count, seed + i) for i, count in enumerate(blocks)]

    def call(self, function, *arguments, **options):
        work = function(*arguments, group=self.group, async_op=self.async_op, **options)
        if self.async_op:
            work.wait()


def broadcast(case):
    case.call(dist.broadcast, tensor := case.tensor(), ROOT)
    return tensor


def all_reduce(case):
    case.call(dist.all_reduce, tensor := case.tensor(), case.op)
    return tensor


def all_reduce_coalesced(case):
    case.call(dist.all_reduce_coalesced, tensors := case.tensors([1, 0, 2]), case.op)
    return tensors


def reduce(case):
    case.call(dist.reduce, tensor := case.tensor(), ROOT, case.op)
    return tensor if own_rank() == ROOT else None  # Gloo spoils the others


def all_gather(case):
    case.call(dist.all_gather, outputs := case.tensors(), case.tensor())
    return outputs


def all_gather_coalesced(case):
    outputs = [case.tensors([1, 2]) for _ in range(RANKS)]
    case.call(dist.all_gather_coalesced, outputs, case.tensors([1, 2], seed=9))
    return outputs


def all_gather_into_tensor(case):
    case.call(all_gather_single, output := case.tensor(RANKS, 1), case.tensor())
    return output


def gather(case):
    outputs = case.tensors() if own_rank() == ROOT else None
    case.call(dist.gather, case.tensor(), outputs, ROOT)
    return outputs


def scatter(case):
    inputs = case.tensors() if own_rank() == ROOT else None
    case.call(dist.scatter, output := case.tensor(), inputs, ROOT)
    return output


def reduce_scatter(case):
    case.call(dist.reduce_scatter, output := case.tensor(), case.tensors(), case.op)
    return output


def reduce_scatter_tensor(case):
    case.call(reduce_scatter_single, output := case.tensor(), case.tensor(RANKS, 1), case.op)
    return output


def all_to_all_single(case):
    case.call(dist.all_to_all_single, output := case.tensor(RANKS), case.tensor(RANKS, 1))
    return output


def uneven_blocks(sender, receiver):
    return (sender + 2 * receiver) % 4


def all_to_all_uneven(case):
    sent = [uneven_blocks(own_rank(), peer) for peer in range(RANKS)]
    received = [uneven_blocks(peer, own_rank()) for peer in range(RANKS)]
    splits = [[case.rows * blocks for blocks in side] for side in (received, sent)]
    output = case.tensor(sum(received))
    case.call(dist.all_to_all_single, output, case.tensor(sum(sent), 1), *splits)
    return output


def batch_isend_irecv(case):
    after, before = (own_rank() + 1) % RANKS, (own_rank() - 1) % RANKS
    outputs, inputs = case.tensors([1, 2]), case.tensors([1, 2], seed=9)
    calls = [dist.P2POp(dist.irecv, outputs[tag], before, case.group, tag) for tag in (0, 1)]
    calls += [dist.P2POp(dist.isend, inputs[tag], after, case.group, tag) for tag in (1, 0)]
    for work in dist.batch_isend_irecv(calls):
        work.wait()
    return outputs


REDUCTIONS = [all_reduce, all_reduce_coalesced, reduce, reduce_scatter, reduce_scatter_tensor]
MOVES = [
    broadcast,
    all_gather,
    all_gather_coalesced,
    all_gather_into_tensor,
    gather,
    scatter,
    all_to_all_single,
    all_to_all_uneven,
    batch_isend_irecv,
]


def same(got, wanted, what=""):
    torch.testing.assert_close(
        got, wanted, rtol=0, atol=0, check_device=False, msg=lambda text: f"{what}: {text}"
    )


def compare(operation, gloo, case, **variants):
    """Gloo gets the plain form, since it refuses or mishandles some layouts."""
    wanted = operation(replace(case, group=gloo, device="cpu"))
    for values in itertools.product(*variants.values()):
        variant = replace(case, **dict(zip(variants, values, strict=True)))
        same(operation(variant), wanted, f"{operation.__name__}, {variant}")


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("settings", [{}, {"WEFT_NET": "socket", "WEFT_COLL": "p2p"}], ids=str)
@on_ranks(RANKS, joined=False)
def test_every_operation_dtype_and_layout(device, settings, monkeypatch):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    join(own_rank(), RANKS)
    gloo = dist.new_group(backend="gloo")
    forms = {"layout": ["contiguous", "transposed", "strided"], "async_op": [False, True]}
    for operation in REDUCTIONS + MOVES:
        for rows in [0, 5, 40_000]:
            compare(operation, gloo, Case(device=device, rows=rows), **forms)
        for dtype in DTYPES:
            if dtype.is_complex and operation in (gather, scatter):
                continue  # Gloo cannot
            compare(operation, gloo, Case(device=device, dtype=dtype), layout=forms["layout"])


@pytest.mark.filterwarnings("ignore::FutureWarning")
@on_ranks(RANKS)
def test_every_operator(device):
    gloo = dist.new_group(backend="gloo")
    for operation, dtype in itertools.product(REDUCTIONS, [torch.bfloat16, torch.int32]):
        operators = [ReduceOp.PRODUCT, ReduceOp.MIN, ReduceOp.MAX]
        for op in operators + (BITWISE if dtype in INTEGERS else []):
            compare(operation, gloo, Case(device=device, dtype=dtype, op=op))

    def scaled(result, scale):
        return torch.utils._pytree.tree_map_only(torch.Tensor, scale, result)

    for operation, dtype in itertools.product(REDUCTIONS, [torch.float32, torch.bfloat16]):
        total = operation(Case(gloo, dtype=dtype))
        case = Case(device=device, dtype=dtype)
        same(operation(replace(case, op=ReduceOp.AVG)), scaled(total, lambda sum: sum / RANKS))
        for factor in [0.5, torch.tensor([0.5], dtype=dtype, device=device)]:
            halved = operation(replace(case, op=dist._make_nccl_premul_sum(factor)))
            same(halved, scaled(total, lambda sum: sum / 2))


@on_ranks(RANKS)
def test_what_gloo_lacks(device):
    rank, peers = own_rank(), range(RANKS)
    case = Case(device=device, layout="strided")
    dist.all_gather(outputs := case.tensors(peers), case.tensor(rank))
    same(outputs, [case.tensor(peer, rank=peer) for peer in peers])

    dist.reduce_scatter(output := case.tensor(rank), case.tensors(peers))
    same(output, sum(case.tensor(rank, 1 + rank, peer) for peer in peers))

    outputs = case.tensors([uneven_blocks(peer, rank) for peer in peers])
    dist.all_to_all(outputs, case.tensors([uneven_blocks(rank, peer) for peer in peers]))
    same(outputs, [case.tensor(uneven_blocks(peer, rank), 1 + rank, peer) for peer in peers])

    for dtype in [torch.int16, torch.uint16, torch.float8_e4m3fn, torch.float8_e5m2fnuz]:
        case = Case(device=device, dtype=dtype)
        same(broadcast(case).float(), case.tensor(rank=ROOT).float())

    case = Case(device=device, dtype=torch.complex128)
    same(gather(case), [case.tensor(rank=peer) for peer in peers] if rank == ROOT else None)
    same(scatter(case), case.tensor(1, 1 + rank, ROOT))

    if hasattr(dist, "gather_single"):
        case = Case(device=device)
        output = case.tensor(RANKS) if rank == ROOT else None
        dist.gather_single(case.tensor(), output, ROOT)
        same(output, torch.cat([case.tensor(rank=p) for p in peers]) if rank == ROOT else None)


@on_ranks(RANKS)
def test_tensors_that_overlap_or_are_special(device):
    case, rank = Case(device=device), own_rank()
    for block in [rank, 0]:
        whole = case.tensor(RANKS)
        all_gather_single(whole, whole.chunk(RANKS)[block].copy_(case.tensor()))
        same(whole, all_gather_into_tensor(case))
        whole = case.tensor(RANKS, 1)
        reduce_scatter_single(part := whole.chunk(RANKS)[block], whole)
        same(part, reduce_scatter_tensor(case))
    for splits in [None, [case.rows] * RANKS]:
        whole = case.tensor(RANKS, 1)
        dist.all_to_all_single(whole, whole, splits, splits)
        same(whole, all_to_all_single(case))

    total = all_reduce(case)
    dist.all_reduce(scalar := case.tensor()[0, 0].clone())
    same(scalar, total[0, 0])
    strided = replace(case, layout="transposed")
    with torch.inference_mode():
        inferred = strided.tensor()
    for tensor in [inferred, torch.nn.Parameter(strided.tensor())]:
        dist.all_reduce(tensor, async_op=True).get_future().wait()
        same(tensor.detach(), total)

    dist.reduce(tensor := case.tensor(), ROOT)
    same(tensor, total if rank == ROOT else case.tensor())


@on_ranks(RANKS)
def test_coalescing_and_functional_collectives(device):
    case, world = Case(device=device), dist.group.WORLD
    for on_device in [None, torch.device(device)]:
        tensors, gathered, scattered = [case.tensor()], [case.tensor(RANKS)], [case.tensor()]
        for start in [
            lambda t=tensors: dist.all_reduce(t[0]),
            lambda t=gathered: all_gather_single(t[0], case.tensor()),
            lambda t=scattered: reduce_scatter_single(t[0], case.tensor(RANKS, 1)),
        ]:
            with _coalescing_manager(device=on_device, async_ops=True) as manager:
                start()
            manager.wait()
        wanted = [all_reduce(case), all_gather_into_tensor(case), reduce_scatter_tensor(case)]
        same(tensors + gathered + scattered, wanted)

    def run_functional(case, group):
        results = [
            functional.all_reduce(case.tensor(), "sum", group),
            functional.broadcast(case.tensor(), ROOT, group),
            functional.all_gather_tensor(case.tensor(), 0, group),
            functional.reduce_scatter_tensor(case.tensor(RANKS), "max", 0, group),
            functional.all_to_all_single(case.tensor(RANKS), None, None, group),
            *functional.all_reduce_coalesced(case.tensors(), "sum", group),
            *functional.all_gather_into_tensor_coalesced(case.tensors(), group),
            *functional.reduce_scatter_tensor_coalesced(case.tensors([3, 6]), "sum", [0, 0], group),
        ]
        return [result + 0 for result in results]

    same(run_functional(case, world), run_functional(Case(), dist.new_group(backend="gloo")))


@on_ranks(RANKS)
def test_objects_and_barriers():
    rank = own_rank()
    objects = [{"rank": peer, "text": "x" * 1000 * peer} for peer in range(RANKS)]
    dist.all_gather_object(gathered := [None] * RANKS, objects[rank])
    assert gathered == objects
    dist.gather_object(objects[rank], gathered := [None] * RANKS if rank == ROOT else None, ROOT)
    assert gathered == (objects if rank == ROOT else None)
    dist.scatter_object_list(own := [None], objects, ROOT)
    assert own == [objects[rank]]
    dist.broadcast_object_list(own, ROOT)
    assert own == [objects[ROOT]]
    if rank == 0:
        dist.send_object_list(objects, 2)
    elif rank == 2:
        assert dist.recv_object_list(received := [None] * RANKS, 0) == 0
        assert received == objects
    dist.barrier()
    dist.barrier(async_op=True).wait()


@on_ranks(RANKS)
def test_messages_from_any_source_by_tag(device):
    if own_rank() != 0:
        for tag in [7, 2**31 - 1]:
            dist.send(torch.tensor([own_rank(), tag], device=device), 0, tag=tag)
        return dist.barrier()
    for tag in [2**31 - 1, 7]:
        sources = set()
        for _ in range(RANKS - 1):
            tensor = torch.full([6], -1, device=device)[::2]
            source = dist.recv(tensor, tag=tag)
            assert tensor.tolist() == [source, tag, -1]
            sources.add(source)
        assert sources == {1, 2}
    dist.barrier()


@on_ranks(2)
def test_bad_arguments_leave_the_group_usable():
    two, three, four = torch.ones(2), torch.ones(3), torch.ones(4)
    world = dist.group.WORLD
    for words, call in [
        ("dense tensors only", lambda: dist.all_reduce(two.to_sparse())),
        ("band", lambda: dist.all_reduce(two, ReduceOp.BAND)),
        ("cannot reduce", lambda: dist.all_reduce(two.to(torch.uint16))),
        ("one tensor a rank", lambda: world.allreduce([two, two])),
        ("rank 5", lambda: world.broadcast(two, 5)),
        ("rank -1", lambda: world.recv([two], -1, 0)),
        ("tag -1", lambda: dist.send(two, 1 - own_rank(), tag=-1)),
        ("3 elements where the call needs 4", lambda: all_gather_single(three, two)),
        ("one dtype", lambda: reduce_scatter_single(two, four.double())),
        ("list of 3", lambda: dist.all_gather([two] * 3, two)),
        ("3 rows evenly", lambda: dist.all_to_all_single(three, three.clone())),
        (r"\[1, 2\] for a tensor of 4", lambda: dist.all_to_all_single(two, four, [1, 1], [1, 2])),
        (r"\[-1, 5\]", lambda: dist.all_to_all_single(two, four, [1, 1], [-1, 5])),
    ]:
        with pytest.raises((ValueError, TypeError), match=words):
            call()
        check_sum()
