"""ROC and precision-recall curves, one panel for each data set."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from smrf_cli.experiment.results import Curve, Run
from smrf_cli.report.figure import Picture, panels, shortened
from smrf_cli.report.palette import Palette

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Captions(NamedTuple):
    title: str
    x: str
    y: str


CURVES = {
    "roc": Captions(
        "ROC curves: the mean over folds, and a band of one sd", "False positive rate", "True positive rate"
    ),
    "pr": Captions("Precision-recall curves, pooled over classes", "Recall", "Precision"),
}


def curve_pictures(runs: list[Run]) -> Iterator[Picture]:
    for kind, captions in CURVES.items():
        curves: dict[str, dict[str, Curve]] = {}
        for name, model, record in (each for run in runs for each in run.models_to_show()):
            if kind in record.curves:
                curves.setdefault(name, {})[model] = record.curves[kind]
        frames = [
            pd.DataFrame({"dataset": dataset, "model": model, **curve.model_dump(exclude_defaults=True)})
            for dataset, by_model in curves.items()
            for model, curve in by_model.items()
        ]
        if frames:
            yield Picture(kind, captions.title, partial(_draw, kind, curves, Palette(runs)), points=pd.concat(frames))


def _draw(kind: str, curves: dict[str, dict[str, Curve]], palette: Palette) -> Figure:
    styles = palette.styles(model for by_model in curves.values() for model in by_model)
    figure, axes = panels(len(curves), 2.8, 2.6, most_columns=4 if len(curves) > 6 else 3)
    origin = [0.0] if kind == "roc" else []  # a mean ROC curve may start above it
    lines = {}
    for panel, (dataset, by_model) in zip(axes, curves.items(), strict=True):
        for model, curve in by_model.items():
            style = styles[model]
            (lines[model],) = panel.plot(origin + curve.x, origin + curve.y, **style)
            if curve.sd:
                band = np.clip([np.subtract(curve.y, curve.sd), np.add(curve.y, curve.sd)], 0, 1)
                panel.fill_between(curve.x, *band, color=style["color"], alpha=0.18, linewidth=0)
        if kind == "roc":
            panel.plot([0, 1], [0, 1], color="0.75", linewidth=0.7, zorder=0)
        panel.set(
            title=shortened(dataset), xlabel=CURVES[kind].x, ylabel=CURVES[kind].y, xlim=(-0.02, 1), ylim=(0, 1.02)
        )
    figure.legend(lines.values(), map(shortened, lines), loc="outside lower center", ncols=min(1 + len(axes), 4))
    return figure
