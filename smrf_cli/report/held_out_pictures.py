"""Held-out predictions against the truth: observed against predicted, calibration, and errors on a map."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from smrf_cli.experiment.results import Calibration, ModelRecord, Scatter
from smrf_cli.report.figure import Picture, file_stem, panels, shortened
from smrf_cli.report.map_picture import Layer, draw_maps
from smrf_cli.report.palette import Palette
from smrf_cli.report.subjects import Subject

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_CALIBRATED = 5  # models in one picture
LEAST_IN_A_BIN = 20  # predictions; the share of fewer is mostly chance
MARGIN = 0.05  # of the values' range
ROW_GAP = 0.1  # of a panel, or a title would pass for the label of the axis above it
DOT_AREAS = (8, 70)  # square points, for the emptiest bin and the fullest
DIAGONAL: dict[str, Any] = {"color": "0.55", "linewidth": 0.8, "zorder": 0}


def scatter_pictures(subject: Subject, model: str, record: ModelRecord) -> Iterator[Picture]:
    if not record.scatters or not record.by_target:
        return
    by_target = record.by_target.frame().set_index("target")
    r2 = by_target["r2"].dropna()
    note = "Each dot is a held-out prediction, and a perfect one lies on the line."
    if len(record.scatters) < len(r2):
        note += f" These are {len(record.scatters)} of the {len(r2):,} targets, at even steps from best to worst."
    if any(len(each.observed) < by_target["n"][each.target] for each in record.scatters):
        note += " The dots are a random sample, and R² is of all predictions."
    draw = partial(_draw_scatters, record.scatters, r2, subject.palette.color(model))
    stem = file_stem("observed", subject.name, model)
    yield Picture(stem, f"{model}: observed against predicted", draw, note)


def _draw_scatters(scatters: list[Scatter], r2: pd.Series, color: str) -> Figure:
    columns = 3 if len(scatters) in (5, 6, 9) else 4
    side = 2.5 if len(scatters) > 3 else 3.0
    figure, axes = panels(len(scatters), side, side, columns)
    for panel, scatter in zip(axes, scatters, strict=True):
        is_crowded = len(scatter.observed) > 100
        dots: dict[str, Any] = {"s": 9, "alpha": 0.45} if is_crowded else {"s": 18, "alpha": 0.75}
        panel.scatter(scatter.predicted, scatter.observed, color=color, linewidths=0, **dots)
        values = np.array([scatter.predicted, scatter.observed])
        limits = np.array([values.min(), values.max()]) + np.array([-MARGIN, MARGIN]) * np.ptp(values)
        panel.plot(limits, limits, **DIAGONAL)
        panel.set(xlim=limits, ylim=limits)
        panel.set_title(f"{shortened(scatter.target)}\nR² = {r2[scatter.target]:.2f}", size=9)
        panel.tick_params(labelsize=8)
        panel.locator_params(nbins=4)
        if scatter.is_date:
            panel.xaxis_date()
            panel.yaxis_date()
            panel.tick_params(axis="x", labelrotation=90)
    figure.set_layout_engine("constrained", hspace=ROW_GAP)
    figure.supxlabel("Predicted", size=10)
    figure.supylabel("Observed", size=10)
    return figure


def error_maps(subject: Subject, model: str, record: ModelRecord) -> Iterator[Picture]:
    if not (found := record.error_map):
        return
    splits = pd.Series(found.splits)
    layers = [Layer(f"Held-out error of {model}", pd.Series(found.errors), "doubt")]
    if splits.nunique() > 1:
        layers.append(Layer("The fold that tested it", splits))
    note = (
        "The mean error over the targets: of numbers in standard deviations, and of classes as a probability. Patches "
        "of large errors point to something that the features miss."
    )
    draw = partial(draw_maps, pd.DataFrame(found.places), [layers])
    yield Picture(file_stem("errors", subject.name, model), "Where the predictions go wrong", draw, note)


def calibration_pictures(subject: Subject) -> Iterator[Picture]:
    calibrated = [(model, record) for model, record in subject.contenders.items() if record.calibrations]
    by_target: dict[str, dict[str, Calibration]] = {}
    for model, record in calibrated[:MOST_CALIBRATED]:
        for target, calibration in record.calibrations.items():
            by_target.setdefault(target, {})[model] = calibration
    if not by_target:
        return
    frames = [
        pd.DataFrame({"target": target, "model": model, **calibration.model_dump()})
        for target, by_model in by_target.items()
        for model, calibration in by_model.items()
    ]
    note = (
        "On the line, what is given a probability of 0.8 comes true 8 times in 10. Below it, the probabilities are "
        "too high. Larger dots stand for more predictions."
    )
    draw = partial(_draw_calibrations, by_target, subject.palette)
    title = "Calibration: can the probabilities be taken at their word?"
    yield Picture(file_stem("calibration", subject.name), title, draw, note, pd.concat(frames))


def _merged(calibration: Calibration) -> pd.DataFrame:
    """A bin that is too empty is joined by the next, or if it is the last, joins the one before."""
    places = []
    full = 0
    held = 0
    for count in calibration.counts:
        places.append(full)
        held += count
        if held >= LEAST_IN_A_BIN:
            full += 1
            held = 0
    bins = pd.DataFrame(calibration.model_dump())
    sums = bins[["predicted", "observed"]].mul(bins["counts"], axis=0).assign(counts=bins["counts"])
    sums = sums.groupby(np.minimum(places, max(full - 1, 1))).sum()  # a rare label keeps its high bin
    return sums.div(sums["counts"], axis=0).assign(counts=sums["counts"])


def _draw_calibrations(by_target: dict[str, dict[str, Calibration]], palette: Palette) -> Figure:
    side = 2.5 if len(by_target) > 3 else 3.0
    columns = 3 if len(by_target) in (5, 6) else 4
    figure, axes = panels(len(by_target), side, side, columns)
    lines = {}
    for panel, (target, by_model) in zip(axes, by_target.items(), strict=True):
        panel.plot([0, 1], [0, 1], **DIAGONAL)
        for model, style in palette.styles(by_model).items():
            bins = _merged(by_model[model])
            (lines[model],) = panel.plot(bins["predicted"], bins["observed"], **style)
            fullness = np.sqrt(bins["counts"] / bins["counts"].max())
            areas = np.interp(fullness, [0, 1], DOT_AREAS)
            panel.scatter(bins["predicted"], bins["observed"], areas, style["color"], alpha=0.8, linewidths=0)
        panel.set(xlim=(-MARGIN, 1 + MARGIN), ylim=(-MARGIN, 1 + MARGIN))
        if len(axes) - axes.index(panel) <= columns:
            panel.set_xlabel("Predicted probability")
        panel.set_title(shortened(target or "All targets together"), size=9)
        panel.tick_params(labelsize=8)
    figure.set_layout_engine("constrained", hspace=ROW_GAP)
    figure.supylabel("Share that came true", size=9)
    figure.legend(lines.values(), map(shortened, lines), loc="outside lower center", ncols=min(2 + len(axes), 5))
    return figure
