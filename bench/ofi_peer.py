"""Times libfabric's own ping-pong on the TCP provider that weft's ofi plugin chooses.

fi_pingpong listens on all addresses, so call this in a network namespace that has only loopback.
"""

import functools
import socket
import subprocess
import time
from pathlib import Path

TIME_LIMIT = 120
LISTENING = "0A"


@functools.cache
def _provider() -> str:
    """Before libfabric 1.18, TCP with reliable datagrams of its own is called "net"."""
    listing = subprocess.run(["fi_info", "--list"], capture_output=True, text=True, check=True)
    return "net" if "net:" in listing.stdout.split() else "tcp"


def _free_port() -> int:
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        return int(holder.getsockname()[1])


def _wait_for_listener(server: "subprocess.Popen[bytes]", port: int) -> None:
    """Only looks, because the server takes the first connection for its client."""
    deadline = time.monotonic() + TIME_LIMIT
    while server.poll() is None and time.monotonic() < deadline:
        rows = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines())
        if any(row[1].endswith(f":{port:04X}") and row[3] == LISTENING for row in rows):
            return
        time.sleep(0.01)
    raise RuntimeError("fi_pingpong did not start to listen")


def one_way_microseconds(size: int, iterations: int, cpus: tuple[int, int]) -> float:
    """Half the mean round trip of `size` bytes, with the two sides bound to `cpus`.

    fi_pingpong has no warm-up: its time includes connecting and the first touch of its buffers.
    """
    port = _free_port()
    command = ["fi_pingpong", "-p", _provider(), "-e", "rdm", "-d", "lo"]
    command += ["-S", str(size), "-I", str(iterations)]
    server_command = ["taskset", "-c", str(cpus[0]), *command, "-B", str(port)]
    client_command = ["taskset", "-c", str(cpus[1]), *command, "-P", str(port), "127.0.0.1"]
    with subprocess.Popen(server_command, stdout=subprocess.DEVNULL) as server:
        try:
            _wait_for_listener(server, port)
            output = subprocess.check_output(client_command, text=True, timeout=TIME_LIMIT)
        finally:
            server.kill()
    names, values = (line.split() for line in output.splitlines()[-2:])
    return float(values[names.index("usec/xfer")])
