"""Timing two ways of doing one job, in turns, so that both meet the same noise."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

THREADS = 2
BUDGET = 4.0  # seconds, after which a case takes no further turns beyond the third


@dataclass
class Case:
    peer_name: str
    ours: Callable[[], Any]
    peer: Callable[[], Any]
    quality: Callable[[Any], str] = lambda _: ""  # of what either side returned


def measure(case: Case) -> dict[str, Any]:
    case.ours()  # compiles
    seconds: dict[str, list[float]] = {"ours": [], "peer": []}
    quality = {}
    while len(seconds["ours"]) < 3 or (len(seconds["ours"]) < 15 and sum(map(sum, seconds.values())) < BUDGET):
        for side, times in seconds.items():
            started = time.perf_counter()
            result = getattr(case, side)()
            times.append(time.perf_counter() - started)
            if side not in quality:
                quality[side] = case.quality(result)
            del result
    ours, peer = map(statistics.median, seconds.values())
    return {
        "peer": case.peer_name,
        "ours (s)": f"{ours:.3g}",
        "peer (s)": f"{peer:.3g}",
        "ratio": f"{peer / ours:.1f}",
        "our result": quality["ours"],
        "peer's result": quality["peer"],
    }
