"""Timing two ways of doing one job, in turns, so that both meet the same noise."""

import ctypes
import gc
import re
import statistics
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

THREADS = 2
LEAST_TURNS = 3
MOST_TURNS = 15
BUDGET_SECONDS = 4.0  # after which a case takes no more than the least turns
LONG_SECONDS = 4.0  # a case whose two sides take this long together is timed once


class Process(NamedTuple):
    """What a job returns if it ran in a process of its own."""

    megabytes: float


@dataclass
class Case:
    peer_name: str
    ours: Callable[[], Any]
    peer: Callable[[], Any]
    quality: Callable[[Any], str] = lambda _: ""  # of what either side returned


def megabytes(key):
    return int(re.search(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def reset_peak():
    """The resident size now, from which the peak starts again; None where Linux's means are lacking."""
    gc.collect()
    with suppress(OSError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        return megabytes("VmRSS")
    return None


@dataclass
class Side:
    """One side's job, and what its turns have shown. Memory and quality are those of its first turn."""

    job: Callable[[], Any]
    seconds: list[float] = field(default_factory=list)
    memory: str = ""
    quality: str = ""

    def take_first_turn(self, quality_of: Callable[[Any], str]) -> None:
        before = reset_peak()
        result = self.take_turn()
        if isinstance(result, Process):
            self.memory = f"{result.megabytes:.0f}"
            return
        if before is not None:
            self.memory = f"{megabytes('VmHWM') - before:.0f}"
        self.quality = quality_of(result)

    def take_turn(self) -> Any:
        started = time.perf_counter()
        result = self.job()
        self.seconds.append(time.perf_counter() - started)
        return result


def measure(case: Case) -> dict[str, str]:
    ours = Side(case.ours)
    peer = Side(case.peer)
    for side in (ours, peer):
        side.job()  # untimed: it compiles, imports and fills the system's caches
    for side in (ours, peer):
        side.take_first_turn(case.quality)
    for turns_taken in range(1, MOST_TURNS):
        if ours.seconds[0] + peer.seconds[0] > LONG_SECONDS:
            break
        if turns_taken >= LEAST_TURNS and sum(ours.seconds + peer.seconds) >= BUDGET_SECONDS:
            break
        ours.take_turn()
        peer.take_turn()
    our_seconds = statistics.median(ours.seconds)
    peer_seconds = statistics.median(peer.seconds)
    ratio = peer_seconds / our_seconds
    return {
        "Peer": case.peer_name,
        "Ratio": f"{ratio:.2f}" if ratio < 1 else f"{ratio:.1f}",
        "Seconds": f"{our_seconds:.3g} / {peer_seconds:.3g}",
        "Peak MB": f"{ours.memory} / {peer.memory}",
        "Result": f"{ours.quality} / {peer.quality}" if ours.quality else "",
    }
