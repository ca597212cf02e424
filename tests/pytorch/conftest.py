import os
import signal

for name in [name for name in os.environ if name.startswith(("WEFT_", "TORCHELASTIC_"))]:
    del os.environ[name]
# One thread, since the ranks are forked from this process.
os.environ.update(OMP_NUM_THREADS="1", WEFT_SOCKET_IFNAME="lo", GLOO_SOCKET_IFNAME="lo")
# So that a run which is told to end takes its ranks with it.
signal.signal(signal.SIGTERM, signal.default_int_handler)
# A run in a script's background starts with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)

import pytest  # noqa: E402
import torch  # noqa: E402

pytest.register_assert_rewrite("jobs")


def pytest_runtest_setup(item):
    # Unlike is_available(), this leaves CUDA usable in forked children.
    if item.get_closest_marker("cuda") and torch.cuda.device_count() == 0:
        pytest.skip("PyTorch finds no GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request):
    return request.param
