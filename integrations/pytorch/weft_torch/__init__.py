"""Registers "weft" as a back end of torch.distributed."""

import atexit
import math
import os
from importlib import import_module, metadata
from pathlib import Path

import torch
import torch.distributed as dist
from torch._C._distributed_c10d import Backend, _DistributedBackendOptions

__all__ = ["empty", "register"]
__version__ = metadata.version("weft-torch")

_built_for = Path(__file__).with_name("torch-version.txt").read_text()
if _built_for != torch.__version__:
    raise ImportError(
        f"weft-torch was built for PyTorch {_built_for}, but this is {torch.__version__}, and "
        "PyTorch has no stable ABI for back ends; build it again with: pip install "
        "--no-build-isolation --force-reinstall --no-deps --no-cache-dir SOURCE"
    )

_native = import_module("weft_torch._native")
atexit.register(_native.stop_threads)


def _create(group: _DistributedBackendOptions, _pg_options: object) -> Backend:
    # DDP asks a back end for its buckets only if told to. The variable would also change where
    # NCCL's groups put theirs, so it is left alone where there is a GPU.
    if torch.cuda.device_count() == 0:
        os.environ.setdefault("DDP_DISABLE_COMM_MEM", "0")
    return _native.create(
        group.store, group.group_rank, group.group_size, group.timeout, group.global_ranks_in_group
    )


def register() -> None:
    """Importing the package calls this, and so does PyTorch through the entry point."""
    dist.Backend.register_backend("weft", _create, extended_api=True, devices=["cpu", "cuda"])


def empty(
    *size: int | tuple[int, ...] | list[int],
    dtype: torch.dtype | None = None,
    group: dist.ProcessGroup | None = None,
) -> torch.Tensor:
    """Like torch.empty, in host memory that the group's ranks on this host read directly."""
    cpu = torch.device("cpu")
    group = dist.group.WORLD if group is None else group
    backend = group._get_backend(cpu) if isinstance(group, dist.ProcessGroup) else None
    if backend is None or backend.name() != "weft":
        raise ValueError(
            "weft_torch.empty needs a group that has this rank and uses weft on the CPU; call "
            'init_process_group("weft") first'
        )
    like = torch.empty(*size, dtype=dtype, device="meta")
    flat = backend.allocate_tensor(math.prod(like.shape), dtype=like.dtype, device=cpu)
    return flat.view(like.shape)


register()
