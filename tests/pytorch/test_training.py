"""DDP, FSDP2 and DTensor train on weft as they do on Gloo."""

import itertools

import pytest
import torch
import torch._dynamo  # once, instead of on each rank
import torch.distributed as dist
from jobs import on_ranks, own_rank
from torch import nn
from torch.distributed.algorithms.ddp_comm_hooks import default_hooks, powerSGD_hook
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor
from torch.nn.parallel import DistributedDataParallel


def make_model(device):
    """Of 3 ranks' shards, the first layer's are uneven, and some of the last one's are empty."""
    torch.manual_seed(0)
    layers = [nn.Linear(8, 130), nn.Tanh(), nn.Linear(130, 66), nn.Tanh(), nn.Linear(66, 1)]
    return nn.Sequential(*layers).to(device)


def train(model, device, steps=4):
    torch.manual_seed(1 + own_rank())
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
    for _ in range(steps):
        optimizer.zero_grad()
        (model(torch.randn(16, 8).to(device)) - 1).square().mean().backward()
        optimizer.step()
    whole = [p.full_tensor() if isinstance(p, DTensor) else p for p in model.parameters()]
    return [parameter.detach().cpu() for parameter in whole]


def check_alike(got, wanted, tolerance=1e-5):
    torch.testing.assert_close(got, wanted, rtol=tolerance, atol=tolerance)
    untrained = next(make_model("cpu").parameters())
    assert not torch.allclose(got[0], untrained, atol=1e-3)


@on_ranks(3)
def test_ddp(device):
    def train_ddp(group, hook=None, **options):
        model = DistributedDataParallel(make_model(device), process_group=group, **options)
        if hook is powerSGD_hook.powerSGD_hook:
            model.register_comm_hook(powerSGD_hook.PowerSGDState(group, 2, 2), hook)
        elif hook:
            model.register_comm_hook(group, hook)
        return train(model, device)

    gloo = dist.new_group(backend="gloo")
    for options in [
        {"bucket_cap_mb": 0.001},
        {"gradient_as_bucket_view": True, "static_graph": True},
        {"find_unused_parameters": True},
        {"hook": default_hooks.fp16_compress_hook, "bucket_cap_mb": 0.001},
        {"hook": powerSGD_hook.powerSGD_hook},
    ]:
        tolerance = 1e-3 if "hook" in options else 1e-5
        check_alike(train_ddp(None, **options), train_ddp(gloo, **options), tolerance)


@on_ranks(2)
def test_ddp_with_uneven_inputs():
    def train_unevenly(group):
        model = DistributedDataParallel(make_model("cpu"), process_group=group)
        with model.join():
            train(model, "cpu", steps=2 + 2 * own_rank())
        return [parameter.detach() for parameter in model.parameters()]

    check_alike(train_unevenly(None), train_unevenly(dist.new_group(backend="gloo")))


@pytest.mark.parametrize("own_memory", [False, True])
@on_ranks(3)
def test_fsdp2(device, own_memory):
    def train_sharded(group, device, own_memory=False):
        model, mesh = make_model(device), DeviceMesh.from_group(group, device)
        for module in [*model[::2], model]:
            fully_shard(module, mesh=mesh).set_allocate_memory_from_process_group_for_comm(
                own_memory
            )
        assert model[4].weight.to_local().numel() == (66 if own_rank() == 0 else 0)
        return train(model, device)

    wanted = train_sharded(dist.new_group(backend="gloo"), "cpu")
    check_alike(train_sharded(dist.group.WORLD, device, own_memory), wanted, 1e-4)


@on_ranks(4)
def test_dtensor_on_a_2d_mesh(device):
    names = ("rows", "columns")
    mesh = init_device_mesh(device, (2, 2), mesh_dim_names=names)
    gloo = init_device_mesh(
        "cpu", (2, 2), mesh_dim_names=names, backend_override=dict.fromkeys(names, "gloo")
    )
    assert [dist.get_backend(m.get_group(0)) for m in (mesh, gloo)] == ["weft", "gloo"]
    layouts = [
        [Shard(0), Shard(1)],
        [Shard(0), Shard(0)],
        [Shard(1), Replicate()],
        [Replicate(), Replicate()],
    ]

    def shards(mesh, whole):
        whole = whole.to(mesh.device_type)
        sources = [distribute_tensor(whole, mesh, layout) for layout in layouts]
        sources.append(DTensor.from_local(whole * own_rank(), mesh, [Partial(), Partial("sum")]))
        moved = [x.redistribute(mesh, to) for x, to in itertools.product(sources, layouts)]
        product = (sources[0] @ sources[2].t()).full_tensor()
        assert torch.equal(product, whole @ whole.t())
        return [(tensor.to_local() + 0).cpu() for tensor in moved]

    for rows, columns in [(4, 8), (5, 3), (1, 3)]:  # even, uneven, and with empty shards
        whole = torch.arange(float(rows * columns)).view(rows, columns)
        torch.testing.assert_close(shards(mesh, whole), shards(gloo, whole), rtol=0, atol=0)

    def train_hybrid(mesh):
        return train(fully_shard(make_model(mesh.device_type), mesh=mesh), mesh.device_type)

    check_alike(train_hybrid(mesh), train_hybrid(gloo), 1e-4)
