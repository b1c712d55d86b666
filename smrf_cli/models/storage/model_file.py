"""`.smrf` files. docs/formats.md describes them."""

from pathlib import Path
from typing import IO

import smrf_cli
from smrf_cli.data.formats.text import require_file
from smrf_cli.errors import InputError
from smrf_cli.files import atomic_write
from smrf_cli.models.storage.archive import read_archive, write_archive
from smrf_cli.models.base import Model, require
from smrf_cli.models.storage.migrations import migrate

FORMAT = 2


def save_model(model: Model, path: str | Path) -> None:
    """Write a fitted estimator to a `.smrf` file."""
    with atomic_write(Path(path)) as file:
        write_model(model, file)


def write_model(model: Model, file: IO[bytes]) -> None:
    facts, arrays = model._export()
    parameters = model.get_params(deep=False)
    if not isinstance(model.random_state, int):
        parameters["random_state"] = None
    header = {"format": FORMAT, "written_by": smrf_cli.__version__, "estimator": type(model).__name__}
    write_archive(file, {**header, "parameters": parameters, "fitted": facts}, arrays)


def load_model(path: str | Path) -> Model:
    """Read a `.smrf` file as a fitted estimator."""
    path = Path(path)
    require_file(path)
    try:
        document, arrays = read_archive(path)
        if document["format"] <= FORMAT:
            migrate(document, arrays)
            require(document["format"] == FORMAT, "unknown format")
            require(document["estimator"] in smrf_cli.__all__, "unknown estimator")
            estimator = getattr(smrf_cli, document["estimator"])
            require(isinstance(estimator, type) and issubclass(estimator, Model), "unknown estimator")
            model: Model = estimator(**document["parameters"])
            model._settings(model.settings_type)
            model._threads()
            model._restore(document["fitted"], arrays)
            return model
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path}: this is no model file, or it is damaged ({cause}). Train it again.") from error
    raise InputError(f"{path}: the model has format {document['format']}, from a newer smrf. Upgrade smrf to open it.")
