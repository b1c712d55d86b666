"""Which stored results still hold: those whose data, seed and model settings are the latest run's."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from smrf_cli.experiment.results import DatasetRecord, ModelRecord, Record

Settings = dict[str, Any]  # a model's section of a spec, with defaults filled in
_OTHER_DATA = "the data has changed"


@dataclass(frozen=True)
class Basis:
    """What results rest on, whichever command made them."""

    seed: int
    digests: dict[str, str]  # by data set
    models: dict[str, Settings]  # by name in the spec
    reconciled: bool  # false for 0.1.0, whose digests are of another form

    @classmethod
    def of(cls, record: Record) -> Basis:
        digests = {name: dataset.digest for name, dataset in record.datasets.items()}
        return cls(record.spec["seed"], digests, record.spec["models"], record.reconciled)

    def completed_by(self, digests: dict[str, str], models: dict[str, Settings]) -> Basis:
        """With data sets and models of which this basis says nothing, but which are not gone."""
        return Basis(self.seed, digests | self.digests, models | self.models, self.reconciled)


def without_outdated(record: Record, latest: Basis, fallback: str = "") -> Record:
    """The record, with a reason in place of each result that no longer holds.

    With a `fallback`, none holds, and that is the reason where there is no other.
    """
    stored = Basis.of(record)
    outdated = {name: dict(reasons) for name, reasons in record.outdated.items()}
    datasets: dict[str, DatasetRecord] = {}
    for name, dataset in record.datasets.items():
        shared_reason = _data_change(stored, latest, name)
        if shared_reason == _OTHER_DATA and record.reconciled != latest.reconciled:
            shared_reason = "release 0.1.0 made them, whose data cannot be compared"
        models = {}
        for title, model in dataset.models.items():
            if reason := shared_reason or _model_change(stored, latest, name, model) or fallback:
                outdated.setdefault(name, {})[title] = reason
            else:
                models[title] = model
        if not (shared_reason or fallback):
            absent = {title: why for title, why in dataset.absent.items() if _is_untouched(stored, latest, title)}
            datasets[name] = dataset.model_copy(update={"models": models, "absent": absent})
    return record.model_copy(update={"datasets": datasets, "outdated": outdated})


def _data_change(stored: Basis, latest: Basis, dataset: str) -> str:
    if dataset not in latest.digests:
        return "the data set is no longer in the spec"
    if stored.seed != latest.seed:  # before the digest, since the seed also makes generated data
        return "the seed has changed"
    return _OTHER_DATA if stored.digests[dataset] != latest.digests[dataset] else ""


def _model_change(stored: Basis, latest: Basis, dataset: str, model: ModelRecord) -> str:
    if model.family not in latest.models:
        return "the model is no longer in the spec"
    before = stored.models[model.family]
    now = latest.models[model.family]
    if dataset in now["skip"]:
        return "the spec now skips it"
    ignored = {"skip"}
    if model.grid:  # one point of a grid holds for as long as the grid has that point
        ignored |= {"grid", *model.grid}
        if not _has_point(now["grid"], model.grid):
            return "the model is no longer in the grid"
    return "the model's settings have changed" if any(_differences(before, now, ignored)) else ""


def _has_point(grid: dict[str, list[Any]], point: dict[str, str]) -> bool:
    return list(grid) == list(point) and all(value in map(str, grid[key]) for key, value in point.items())


def _differences(before: Settings, now: Settings, ignored: set[str]) -> Iterator[str]:
    """Keys that only one side has came with a release, or with another `kind`, which differs itself."""
    for key in (before.keys() & now.keys()) - ignored:
        if repr(before[key]) != repr(now[key]):  # `features: 1` is a count, and `1.0` a fraction
            yield key


def _is_untouched(stored: Basis, latest: Basis, title: str) -> bool:
    """Whether the spec still says the same of a model that has no results, and so no record of its family."""
    family = title if title in stored.models else title.rpartition(" (")[0]
    with suppress(KeyError):
        return not any(_differences(stored.models[family], latest.models[family], set()))
    return False
