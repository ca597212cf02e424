"""The commands that pip installs. They are apart from weft_torch so as not to load PyTorch."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    """Becomes the program of the same name inside weft_torch."""
    program = Path(__file__).parent.parent / "weft_torch/bin" / Path(sys.argv[0]).name
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(program, sys.argv)
