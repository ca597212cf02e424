"""Checks the trace and the dumps in the current folder: judge.py FUNCTION."""

import json
import sys
import time
from collections import Counter, defaultdict
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

AWKWARD = 'a"b\\c\n\x01\u00e9\u20ac\U0001f9f5' + "\ufffd" * 11 + "z"


def load(path):
    return json.loads(Path(path).read_text(encoding="utf-8"), parse_float=Decimal)


def load_trace():
    """The operations, and each rank's label, of a trace that a viewer can lay out."""
    trace = load("trace.json")
    assert trace["otherData"]["version"] == 1
    events = trace["traceEvents"]
    labels = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    lanes = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            lanes[event["tid"]].append(event)
    for lane in lanes.values():
        assert len({event["pid"] for event in lane}) == 1
        lane.sort(key=lambda event: (event["ts"], event["dur"]))
        for earlier, later in pairwise(lane):
            assert earlier["ts"] + earlier["dur"] <= later["ts"], (earlier, later)
    ends = [(e["pid"], e["id2"]["local"]) for e in events if e["ph"] == "e"]
    assert ends == [(e["pid"], e["id2"]["local"]) for e in events if e["ph"] == "b"]
    assert len(set(ends)) == len(ends)
    operations = [event for event in events if event["ph"] in "Xb"]
    for event in operations:
        assert event["ts"] >= 0 and event["pid"] in labels
        assert abs(float(trace["otherData"]["origin"] + event["ts"] / 10**6) - time.time()) < 300
    return operations, labels


def load_dumps():
    dumps = [load(path) for path in Path("dumps").iterdir()]
    assert all((dump["format"], dump["version"]) == ("weft-dump", 1) for dump in dumps)
    return sorted(dumps, key=lambda dump: dump["job_rank"])


def all_ranks():
    operations, labels = load_trace()
    assert labels == {0: "rank 0 (host a)", 1: "rank 1 (host a)", 2: "rank 2 (host b)"}
    for rank in labels:
        names = Counter(event["name"] for event in operations if event["pid"] == rank)
        assert [names[name] for name in ("allreduce", "send", "recv")] == [3, 100, 100], names
    sums = [event for event in operations if event["name"] == "allreduce"]
    for event in sums:
        args = event["args"]
        assert (args["count"], args["type"], args["op"]) == (8, "float32", "max")
        assert args["status"] == "WEFT_OK" and args["plugin"] and args["algorithm"]
    for sequence in {event["args"]["sequence"] for event in sums}:
        call = [event for event in sums if event["args"]["sequence"] == sequence]
        assert len(call) == 3
        # No rank can finish before the last has begun, so the ranks share one time axis.
        assert max(e["ts"] for e in call) <= min(e["ts"] + e["dur"] for e in call) + 20000


def failed_call():
    operations, _ = load_trace()
    failed = [e["pid"] for e in operations if e["args"]["status"] == "WEFT_ERR_PEER"]
    assert sorted(failed) == [0, 1], operations


def survivors_dumps():
    dumps = load_dumps()
    assert [(dump["rank"], dump["ranks"]) for dump in dumps] == [(0, 3), (1, 3)]
    assert dumps[0]["comm"] == dumps[1]["comm"]
    for dump in dumps:
        assert dump["status"] == "WEFT_ERR_PEER" and "rank 2" in dump["diagnosis"]
        sent = next(record for record in dump["records"] if record["operation"] == "send")
        assert (sent["peer"], sent["tag"], sent["bytes"]) == (dump["rank"] + 1, 7, 4)
        peer = next(peer for peer in dump["peers"] if peer["rank"] == sent["peer"])
        assert peer["net"] == "shm" and peer["bytes_sent"] >= 4
    assert dumps[0]["records"][-1]["operation"] == "barrier"


def two_communicators():
    dumps = load_dumps()
    assert [dump["job_rank"] for dump in dumps] == [0, 0, 1, 1]
    assert len({dump["comm"] for dump in dumps}) == 2
    assert all(dump["status"] == "WEFT_ERR_ABORTED" for dump in dumps)


def many_writers():
    operations, labels = load_trace()
    for rank in range(4):
        assert [e["args"]["tag"] for e in operations if e["pid"] == rank] == list(range(9000))
        assert labels[rank] == f"rank {rank} (host h)"


def tags_1_and_3():
    assert [event["args"]["tag"] for event in load_trace()[0]] == [1, 3]


def awkward_text():
    assert load_trace()[1] == {0: f"rank 0 (host {AWKWARD})"}
    (dump,) = load_dumps()
    assert dump["host"] == dump["diagnosis"] == AWKWARD
    assert dump["comm"] == "ffffffffffffffff"
    assert dump["records"][0]["age"] == Decimal("1.5")


if __name__ == "__main__":
    globals()[sys.argv[1]]()
