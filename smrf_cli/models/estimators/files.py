"""Saving and loading estimators."""

from pathlib import Path

from smrf_cli.files import atomic_write
from smrf_cli.models import registry
from smrf_cli.models.base import Model
from smrf_cli.models.estimators.base import Estimator
from smrf_cli.models.estimators.classes import estimator_class
from smrf_cli.models.storage.fields import require
from smrf_cli.models.storage.model_file import DAMAGE, SavedEstimator, damaged, read_model, write_model
from smrf_cli.models.tables.model import TableModel


def save_model(model: Estimator, path: str | Path) -> None:
    """Write a fitted estimator to a `.smrf` file."""
    fitted, saved = model.model_, model.saved()
    with atomic_write(Path(path)) as file:
        write_model(fitted, file, saved)


def load_model(path: str | Path) -> Estimator:
    """Read a `.smrf` file as a fitted estimator."""
    model, saved = read_model(Path(path))
    try:
        saved = saved or _as_estimator(model)
        require(saved.name.startswith(_estimator_stem(model)), "the estimator is of another kind")
        estimator = estimator_class(saved.name)(**saved.parameters)
        estimator.adopt(model, saved)
    except DAMAGE as error:
        raise damaged(Path(path), error) from error
    return estimator


def _estimator_stem(model: Model) -> str:
    return registry.entry_for(model.settings.kind, model.settings.reads).estimator


def _as_estimator(model: Model) -> SavedEstimator:
    """For a model from the command line: a regressor or a classifier, where its targets are all of one kind."""
    name = _estimator_stem(model)
    if isinstance(model, TableModel) and len(kinds := set(model.targets.kinds)) == 1:
        name += "Regressor" if kinds == {"numeric"} else "Classifier"
    parameters = model.settings.parameters() | estimator_class(name).data_parameters_of(model)
    return SavedEstimator(name=name, parameters=parameters | {"random_state": model.seed})
