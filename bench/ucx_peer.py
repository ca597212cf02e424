"""Times ping-pongs of UCX's own ucx_perftest.

ucx_perftest listens on all addresses, so call this in a network namespace that has only loopback.
"""

import os
import socket
import subprocess
import time
from pathlib import Path

PROGRAM = "ucx_perftest"
START_TIME_LIMIT = 10
RUN_TIME_LIMIT = 300
LISTENING = "0A"  # a state in /proc/net/tcp


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _is_listening(port: int) -> bool:
    """Asks the kernel, since the server takes whoever connects first for its client."""
    tables = Path("/proc/self/net").glob("tcp*")
    rows = (line.split() for table in tables for line in table.read_text().splitlines())
    return any(row[1].endswith(f":{port:04X}") and row[3] == LISTENING for row in rows)


def _await_server(server: subprocess.Popen[str], port: int) -> None:
    deadline = time.monotonic() + START_TIME_LIMIT
    while not _is_listening(port):
        if server.poll() is not None or time.monotonic() > deadline:
            server.kill()
            raise RuntimeError(f"{PROGRAM} did not start to listen: {server.communicate()[0]}")
        time.sleep(0.005)


def _mean_latency(output: str) -> float:
    """Of iterations, median, mean of the last report and overall mean, takes the last."""
    rows = [line.split() for line in output.splitlines()]
    figures = [row for row in rows if len(row) > 3 and row[0].isdigit()]
    if not figures:
        raise RuntimeError(f"{PROGRAM} gave no result: {output}")
    return float(figures[-1][3])


def _half_round_trip(
    name: str, transports: str, size: int, iterations: int, cpus: tuple[int, int]
) -> float:
    """In microseconds, with the two sides bound to `cpus`."""
    port = _free_port()
    environment = {**os.environ, "UCX_TLS": transports, "UCX_NET_DEVICES": "lo"}
    test = ["-t", name, "-f", "-s", str(size), "-n", str(iterations)]
    warm_up = ["-w", str(max(iterations // 10, 1))]
    with subprocess.Popen(
        [PROGRAM, "-p", str(port), "-c", str(cpus[0])],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as server:
        try:
            _await_server(server, port)
            client = subprocess.run(
                [PROGRAM, "127.0.0.1", "-p", str(port), "-c", str(cpus[1]), *test, *warm_up],
                env=environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=RUN_TIME_LIMIT,
                check=False,
            )
        finally:
            server.kill()
    if client.returncode:
        raise RuntimeError(f"{PROGRAM} failed with status {client.returncode}: {client.stdout}")
    return _mean_latency(client.stdout)


def one_way_microseconds(size: int, iterations: int, cpus: tuple[int, int]) -> float:
    """For a tagged message over TCP."""
    return _half_round_trip("tag_lat", "tcp", size, iterations, cpus)


def put_microseconds(size: int, iterations: int, cpus: tuple[int, int]) -> float:
    """For a put into shared memory, whose last byte the other side watches."""
    return _half_round_trip("ucp_put_lat", "sm,tcp", size, iterations, cpus)
