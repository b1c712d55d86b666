"""Bringing the content of older model files up to the present format. No other module knows of older formats."""

from collections.abc import Callable
from typing import Any

import numpy as np

Arrays = dict[str, np.ndarray]


def migrate(document: dict[str, Any], arrays: Arrays) -> None:
    """Rewrite a file's content in place, one format at a time, so that the model predicts what it always did."""
    while document["format"] in _STEPS:
        _STEPS[document["format"]](document, arrays)
        document["format"] += 1


def _from_1(document: dict[str, Any], arrays: Arrays) -> None:
    """Format 1 knew no outliers, and sharpened a blend's votes as if all rows weighed the same."""
    for name, array in list(arrays.items()):
        if name.endswith("projection/columns"):
            open_fences = np.repeat([[-np.inf], [-np.inf], [np.inf], [np.inf]], len(array), axis=1)
            arrays[name.removesuffix("columns") + "fences"] = open_fences
        if name.endswith("/extras/outputs/dense"):
            extras = name.removesuffix("outputs/dense")
            arrays[extras + "excess"] = np.zeros((0, 0))
            arrays[extras + "weights"] = np.ones(len(arrays[extras + "outputs/starts"]) - 1)


_STEPS: dict[int, Callable[[dict[str, Any], Arrays], None]] = {1: _from_1}
