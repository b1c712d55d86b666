"""Saving and loading estimators."""

from pathlib import Path
from typing import Any

from sklearn.pipeline import Pipeline, make_pipeline

from smrf_cli.errors import InputError
from smrf_cli.files import atomic_write
from smrf_cli.models import registry
from smrf_cli.models.base import Model
from smrf_cli.models.estimators.base import Estimator
from smrf_cli.models.estimators.classes import estimator_class
from smrf_cli.models.estimators.patterns import PatternTransformer
from smrf_cli.models.estimators.tables import TableEstimator
from smrf_cli.models.patterns.model import PatternModel
from smrf_cli.models.storage.fields import require
from smrf_cli.models.storage.model_file import DAMAGE, SavedEstimator, damaged, read_model, write_model
from smrf_cli.models.tables.model import TableModel


def save_model(model: Estimator | Pipeline, path: str | Path) -> None:
    """Write a fitted estimator to a `.smrf` file, or a pipeline of a `PatternTransformer` and one for tables.

    The file may give training rows away, so share it as you would the data.
    """
    match [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]:
        case [Estimator() as estimator]:
            fitted = estimator.model_
        case [PatternTransformer() as transformer, TableEstimator() as estimator]:
            fitted = transformer.before(estimator.model_)
        case _:
            raise InputError(
                "A .smrf file holds one of smrf's estimators, alone or after a PatternTransformer. Pickle any other."
            )
    saved = estimator.saved()
    with atomic_write(Path(path)) as file:
        write_model(fitted, file, saved)


def load_model(path: str | Path) -> Any:
    """Read a `.smrf` file as a fitted estimator. A kind for tables that was trained on graphs gives a pipeline."""
    model, saved = read_model(Path(path))
    if isinstance(model, PatternModel) and model.settings.reads == "tables":
        return make_pipeline(PatternTransformer.of_model(model), _adopting(model.table, saved, Path(path)))
    return _adopting(model, saved, Path(path))


def _adopting(model: Model, saved: SavedEstimator | None, path: Path) -> Estimator:
    try:
        saved = saved or _as_estimator(model)
        require(saved.name.startswith(_estimator_stem(model)), "the estimator is of another kind")
        estimator = estimator_class(saved.name)(**saved.parameters)
        estimator.adopt(model, saved)
    except DAMAGE as error:
        raise damaged(path, error) from error
    return estimator


def _estimator_stem(model: Model) -> str:
    return registry.entry_for(model.settings.kind, model.form).estimator


def _as_estimator(model: Model) -> SavedEstimator:
    """For a model from the command line: a regressor or a classifier, where its targets are all of one kind."""
    name = _estimator_stem(model)
    if isinstance(model, TableModel) and len(kinds := set(model.targets.kinds)) == 1:
        name += "Regressor" if kinds == {"numeric"} else "Classifier"
    elif isinstance(model, PatternModel) and set(model.table.targets.kinds) == {"numeric"}:
        name += "Regressor"
    parameters = model.settings.parameters() | estimator_class(name).data_parameters_of(model)
    return SavedEstimator(name=name, parameters=parameters | {"random_state": model.seed})
