"""`.smrf` files. docs/formats.md describes them."""

from pathlib import Path
from typing import IO, Any, NamedTuple

import pyarrow as pa
from pydantic import BaseModel

import smrf_cli
from smrf_cli.data.formats.text import require_file
from smrf_cli.errors import InputError
from smrf_cli.models.base import Model
from smrf_cli.models.registry import KINDS, model_type
from smrf_cli.models.storage.archive import read_archive, write_archive
from smrf_cli.models.storage.fields import require
from smrf_cli.models.storage.packing import pack
from smrf_cli.models.storage.rows import averaged_bytes

FORMAT = 2
DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


class SavedEstimator(BaseModel, defer_build=True):
    """What an estimator holds beyond its model. A file from the command line has none."""

    name: str
    parameters: dict[str, Any]
    named: bool = True  # the columns of X had names
    flat: bool = False  # y had one dimension
    classes: list[list[Any]] = []  # of each target, in the type that y gave them


class ModelFile(NamedTuple):
    model: Model
    estimator: SavedEstimator | None


def write_model(model: Model, file: IO[bytes], estimator: SavedEstimator | None = None) -> None:
    header = {"format": FORMAT, "written_by": smrf_cli.__version__, "kind": model.settings.kind}
    header["reads"] = model.form
    document = {**header, "model": model.model_dump(), "estimator": estimator and dict(estimator)}
    write_archive(file, document, {}, pack, averaged_bytes)


def read_model(path: Path) -> ModelFile:
    model_file = _read_model(path)
    pa.system_memory_pool().release_unused()  # malloc would keep the unpacked arrays' room, as much as the model takes
    return model_file


def _read_model(path: Path) -> ModelFile:
    require_file(path)
    try:
        document, arrays = read_archive(path, averaged_bytes)
        if document["format"] < FORMAT:
            from smrf_cli.models.storage.migrations import migrate  # new files have no use for it

            document = migrate(document, arrays)
        if document["format"] > FORMAT:
            unknown = f"format {document['format']}"
        elif document["kind"] not in KINDS:
            unknown = f"the kind '{document['kind']}'"
        else:
            require(document["format"] == FORMAT, "unknown format")
            model = model_type(document["kind"], document["reads"]).model_validate(document["model"])
            model.check()
            return ModelFile(model, document["estimator"] and SavedEstimator.model_validate(document["estimator"]))
    except DAMAGE as error:
        raise damaged(path, error) from error
    raise InputError(f"{path}: the model has {unknown}, which this smrf does not know. Upgrade smrf to open it.")


def damaged(path: Path, error: Exception) -> InputError:
    cause = error.errors()[0]["msg"] if hasattr(error, "errors") else str(error).partition("\n")[0]
    cause = cause.removeprefix("Value error, ")
    remedy = "Train it again." if path.suffix == ".smrf" else "Name a .smrf file, which `smrf train` puts in models/."
    return InputError(f"{path}: this is no model file, or it is damaged ({cause}). {remedy}")
