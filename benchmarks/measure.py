"""Timing two ways of doing one job, in turns, so that both meet the same noise."""

import ctypes
import gc
import re
import statistics
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

THREADS = 2
BUDGET = 4.0  # seconds, after which a case takes no turns beyond the third
LONG = 15.0  # seconds; a job that takes this long is run once


class Process(NamedTuple):
    """What a job returns if it ran in a process of its own."""

    megabytes: float
    note: str = ""


@dataclass
class Case:
    peer_name: str
    ours: Callable[[], Any]
    peer: Callable[[], Any]
    quality: Callable[[Any], str] = lambda _: ""  # of what either side returned


def _megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def _reset_peak():
    """The resident size now, from which the peak starts again; None where Linux's means are lacking."""
    gc.collect()
    with suppress(OSError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        return _megabytes("VmRSS")
    return None


def measure(case: Case) -> dict[str, Any]:
    case.ours()  # compiles
    seconds: dict[str, list[float]] = {"ours": [], "peer": []}
    quality, memory = {}, {}
    while len(seconds["ours"]) < 3 or (len(seconds["ours"]) < 15 and sum(map(sum, seconds.values())) < BUDGET):
        for side, times in seconds.items():
            if times and times[0] > LONG and side == "peer":
                continue
            before, started = None if times else _reset_peak(), time.perf_counter()
            result = getattr(case, side)()
            times.append(time.perf_counter() - started)
            if isinstance(result, Process):
                memory[side], quality[side] = f"{result.megabytes:.0f}", result.note
            elif side not in quality:
                memory[side] = "" if before is None else f"{_megabytes('VmHWM') - before:.0f}"
                quality[side] = case.quality(result)
            del result
    ours, peer = map(statistics.median, seconds.values())
    return {
        "peer": case.peer_name,
        "ratio": f"{peer / ours:.1f}",
        "seconds": f"{ours:.3g} / {peer:.3g}",
        "peak MB": " / ".join(memory.values()),
        "result": " / ".join(quality.values()) if any(quality.values()) else "",
    }
