"""Hosts made of network namespaces, on links that tbf holds to a rate.

Each link of a host leads to a switch of its own. It all lies inside a user and a network namespace
that end with the job, so no packet can leave, and no privilege is needed.
"""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from programs import run

MAX_HOSTS, MAX_LINKS = 16, 8
ROOT = "10.0.0.1:29500"
TIME_LIMIT = 600
# The bucket holds 2 ms: a late timer loses no tokens, and little can pass faster than the rate.
BUCKET_SECONDS = 0.002
LEAST_BUCKET = 96 << 10  # or tbf must cut up the kernel's 64 KiB packets
QUEUE = "50ms"
# Of a full Ethernet frame, TCP with timestamps carries this share.
PAYLOAD_SHARE = 1448 / 1514


@dataclass(frozen=True)
class Timing:
    operation: str
    bytes: int
    algorithm: str
    microseconds: float


@dataclass(frozen=True)
class Fabric:
    hosts: int
    links: int  # of each host
    megabits: int  # of each link, each way
    ranks_per_host: int = 1

    @property
    def ranks(self) -> int:
        return self.hosts * self.ranks_per_host

    @property
    def host_bandwidth(self) -> float:
        """Bytes a second, headers included."""
        return self.links * self.megabits * 1e6 / 8

    def setup(self) -> list[str]:
        bucket = max(round(self.megabits * 1e6 / 8 * BUCKET_SECONDS), LEAST_BUCKET)
        shape = f"root tbf rate {self.megabits}mbit burst {bucket} latency {QUEUE}"
        lines = ["mount -t tmpfs none /run"]
        lines += [f"ip link add name switch{link} up type bridge" for link in range(self.links)]
        for host in range(self.hosts):
            inside = f"nsenter --net=/run/netns/host{host}"
            lines += [f"ip netns add host{host}", f"{inside} ip link set lo up"]
            for link in range(self.links):
                port, nic = f"port{host}-{link}", f"eth{link}"
                lines += [
                    f"ip link add name {port} up master switch{link} type veth "
                    f"peer name {nic} netns host{host}",
                    f"{inside} ip address add 10.{link}.0.{host + 1}/24 dev {nic}",
                    f"{inside} ip link set dev {nic} up",
                    f"{inside} tc qdisc add dev {nic} {shape}",
                    f"tc qdisc add dev {port} {shape}",
                ]
        # The kernel tells each end of its carrier a little later.
        states = "{ ip link show type veth; ip -all netns exec ip link show type veth; }"
        return [*lines, f"while {states} | grep -q 'state [^U]\\|UNKNOWN'; do sleep 0.05; done"]

    def launcher(self, build: Path, changes: Sequence[str] = ()) -> list[object]:
        """What starts a command on all ranks, after running `changes` among the switches."""
        confine = ["unshare", "--map-root-user", "--net", "--mount"]
        prepare = ["sh", "-ec", "\n".join([*self.setup(), *changes, 'exec "$@"']), "sh"]
        launch = [build / "bin/weft-run", "-n", self.ranks, "--no-bind"]
        host = f"/run/netns/host$((WEFT_RANK / {self.ranks_per_host}))"
        enter = ["sh", "-c", f'WEFT_ROOT={ROOT} exec nsenter --net={host} "$@"', "sh"]
        return [*confine, *prepare, *launch, *enter]

    def bench(self, build: Path, *arguments: object) -> list[Timing]:
        """Runs weft-bench, which checks its results, on all ranks."""
        output = run(
            [*self.launcher(build), build / "bin/weft-bench", "--json", *arguments],
            TIME_LIMIT,
            PATH=f"{os.environ['PATH']}:/usr/sbin:/sbin",
            WEFT_NET="shm,socket",
        )
        return [
            Timing(r["operation"], r["bytes"], f"{r['plugin']}/{r['algorithm']}", r["time_us"])
            for r in json.loads(output)["rows"]
        ]
