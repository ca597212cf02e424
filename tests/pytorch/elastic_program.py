"""For torchrun: fails once, then ends in the ways that programs do. It never imports weft_torch."""

import atexit
import os
import sys

import torch
import torch.distributed as dist


def report(when):
    dist.all_reduce(total := torch.ones(1), async_op=True).get_future().wait()
    os.write(1, f"{when}: {total.item():g}\n".encode())


attempt = int(os.environ["TORCHELASTIC_RESTART_COUNT"])
if attempt:
    atexit.register(report, "at exit")  # runs after weft_torch's own
if not hasattr(dist.Backend, "_ensure_backend_registered"):
    __import__("weft_torch")  # this PyTorch reads no entry points
dist.init_process_group("weft")
report(f"attempt {attempt}")
dist.barrier()
if not attempt:
    sys.exit(dist.get_rank())

dist.destroy_process_group()
dist.init_process_group("weft")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 4))
model(torch.ones(4)).sum().backward()
never_sent = dist.irecv(torch.ones(1)).get_future().then(lambda _: None)
