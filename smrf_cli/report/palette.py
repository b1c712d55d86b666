"""One colour for each model, in every picture and table."""

from collections.abc import Iterable, Sequence
from typing import Any

from smrf_cli.experiment.results import Run
from smrf_cli.report.figure import COLORS, series_style

YARDSTICK = "(baseline)"  # the name of a report's own, where `baseline` is taken
BASELINE = "#8C8C8C"
# After Okabe and Ito's, some of Tol's muted ones. Beyond these, lines and markers still differ.
MODEL_COLORS = [*COLORS, "#882255", "#999933", "#332288", "#44AA99", "#AA4499", "#661100"]


class Palette:
    def __init__(self, runs: Sequence[Run]) -> None:
        """Cross-validations come first, so that training one of their models does not recolour it."""
        self._baselines = {"baseline", YARDSTICK}
        self._places: dict[str, int] = {}
        for run in sorted(runs, key=lambda run: run.command != "cv"):
            for dataset in run.record.datasets.values():
                for model, record in dataset.models.items():
                    if record.is_baseline:
                        self._baselines.add(model)
                    else:
                        self._places.setdefault(model, len(self._places))

    @property
    def colors(self) -> dict[str, str]:
        return {model: self.color(model) for model in [*self._baselines, *self._places]}

    def color(self, model: str) -> str:
        return self.styles([model])[model]["color"]

    def styles(self, names: Iterable[str], marked: bool = False, **changes: Any) -> dict[str, dict[str, Any]]:
        """For matplotlib's lines. A name that is no model's, such as that of a whole grid, gets the next colour."""
        places = dict(self._places)
        styles = {}
        for name in names:
            if name in self._baselines and name not in self._places:
                own = {"color": BASELINE, "linestyle": ":", "marker": "x" if marked else None}
                styles[name] = series_style(0) | own | changes
            else:
                place = places.setdefault(name, len(places))
                styles[name] = series_style(place, marked, color=MODEL_COLORS[place % len(MODEL_COLORS)], **changes)
        return styles
