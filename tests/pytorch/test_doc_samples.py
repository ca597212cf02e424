"""Runs the Python samples of the docs. One with an import is a whole program, which gets torchrun's
variables for one rank. Any other runs in a group."""

import os
import re
from pathlib import Path

import pytest
import torch
import weft_torch
from jobs import join, on_ranks

SOURCE = Path(__file__).resolve().parents[2]
TEXT = "".join(page.read_text() for page in [SOURCE / "README.md", *SOURCE.glob("docs/*.md")])
SAMPLES = re.findall(r"(?ms)^```python\n(.*?)^```", TEXT)
assert SAMPLES


@pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))
@on_ranks(1, joined=False)
def test_sample_runs(sample):
    if "import " in sample:
        os.environ.update(RANK="0", WORLD_SIZE="1", MASTER_ADDR="127.0.0.1", MASTER_PORT="0")
        exec(sample, {})
    else:
        join(0, 1)
        exec(sample, {"torch": torch, "weft_torch": weft_torch})
