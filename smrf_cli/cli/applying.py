"""The commands that apply a model file to new data."""

import json
import shlex
import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from smrf_cli.cli.options import (
    OUTPUT,
    csv_option,
    jobs_option,
    model_options,
    thread_count,
)
from smrf_cli.cli.reasons import PICTURE_SUFFIXES, Request, explain_rows, reason_options
from smrf_cli.errors import Doubt, InputError
from smrf_cli.row_files import encoder_for, is_stream, place_of, refuse_other_formats, write_parts, write_rows

if TYPE_CHECKING:
    import pandas as pd

    from smrf_cli.cli.mapping import MapRequest
    from smrf_cli.data.options import NewDataOptions
    from smrf_cli.models.base import Model
    from smrf_cli.models.graphs.model import GraphModel


@click.command()
@model_options
@csv_option
@click.option("--map", "map_file", type=OUTPUT, help="Also draw the predictions at their coordinates: PNG, PDF or SVG.")
@click.option("--map-target", "mapped", multiple=True, help="A target to draw, or a pattern.  [default: up to four]")
@click.option("--decide", is_flag=True, help="Write 0 or 1 for each label, by the thresholds that the model learned.")
@click.option("--interval", type=float, metavar="LEVEL", help="Add TARGET_low and TARGET_high, at a level such as 0.9.")
@click.option(
    "--outside-range",
    is_flag=True,
    help="Name the features in which a row leaves the training range, as --interval does.",
)
@jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Predict a table's rows on the Dask cluster with this scheduler.")
def predict(
    model: Path,
    data: Path,
    edges: Path | None,
    overrides: tuple[str, ...],
    out: Path,
    map_file: Path | None,
    mapped: tuple[str, ...],
    decide: bool,
    interval: float | None,
    outside_range: bool,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Apply a model file to new data, which needs no labels. A table may be of any length, or a folder of files."""
    import pandas as pd

    from smrf_cli.experiment.compiling import announcing_compilation
    from smrf_cli.experiment.predicting import Prediction
    from smrf_cli.models.predictions import PredictionOptions
    from smrf_cli.models.storage.model_file import read_model

    refuse_other_formats(out)
    options = PredictionOptions(decide=decide, interval=interval, outside_range=outside_range)
    with _reading_keys(overrides) as given, announcing_compilation(), _stopping_tidily():
        for written in filter(None, (out, map_file)):
            _refuse_to_overwrite(written, model, data, edges, *(Path(each.path) for each in given.join))
        fitted = read_model(model).model
        request = _map_request(fitted, given, out, map_file, mapped)
        prediction = Prediction(fitted, data, edges, given, options, thread_count(jobs), scheduler)
        if request:  # a map needs all rows at once
            rows = pd.concat(prediction.parts(pd.DataFrame), ignore_index=True)
            request.check(rows, data)
            _write_rows(rows, out)
            request.draw(rows, options)
        else:
            with closing(prediction.parts(encoder_for(out))) as parts:
                _say_where(write_parts(parts, out), out)


@contextmanager
def _stopping_tidily() -> Iterator[None]:
    """A queue's time limit ends a run as Ctrl-C does, which removes the draft of a long output."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _map_request(
    model: "Model", given: "NewDataOptions", out: Path, map_file: Path | None, targets: tuple[str, ...]
) -> "MapRequest | None":
    if not map_file:
        if targets:
            raise InputError("--map-target picks what a map shows. Add --map FILE.png.")
        return None
    if map_file.resolve() == out.resolve():
        raise InputError(f"{out}: the map would replace the predictions. Give --map another file.")
    if (suffix := map_file.suffix.lower()) not in PICTURE_SUFFIXES:
        raise InputError(f"--map {map_file}: name a file that ends in .png, .pdf or .svg.")

    from smrf_cli.cli.mapping import MapRequest

    return MapRequest.of(model, given, targets, map_file, suffix.lstrip("."))


@click.command()
@model_options
@click.option("--graph", "names", multiple=True, help="A graph to draw.  [default: the first six]")
@click.option("--misclassified", is_flag=True, help="Draw the first six whose label the model gets wrong.")
@click.option("--locate", is_flag=True, help="Show where a missing object belongs.")
@reason_options
@click.option(
    "--out",
    type=OUTPUT,
    help="PNG, PDF or SVG; for contributions also CSV or Parquet.  [default: results/explanation.png]",
)
@jobs_option
def explain(
    model: Path,
    data: Path,
    edges: Path | None,
    overrides: tuple[str, ...],
    names: tuple[str, ...],
    misclassified: bool,
    locate: bool,
    out: Path | None,
    jobs: int | None,
    **chosen: Any,
) -> None:
    """Say why: what each feature adds to a row's scores, or which objects of a scene match."""
    from smrf_cli.experiment.compiling import announcing_compilation
    from smrf_cli.models.storage.model_file import read_model
    from smrf_cli.models.tables.model import TableModel
    from smrf_cli.models.tables.prediction_files import NewTable

    request = Request(out, jobs=thread_count(jobs), **chosen)
    request.check()
    with _reading_keys(overrides) as given:
        if out:
            _refuse_to_overwrite(out, model, data, edges, *(Path(each.path) for each in given.join))
        fitted = read_model(model).model
        if isinstance(fitted, TableModel):
            if names or misclassified or locate:
                raise InputError(
                    f"{model}: this model reads tables, and --graph, --misclassified and --locate are for scenes. "
                    "Choose rows with --rows or --key."
                )
            with announcing_compilation():
                explain_rows(fitted, NewTable(fitted, data, edges, given), request)
            return
        from smrf_cli.cli.scenes import SceneRequest, explain_graphs
        from smrf_cli.models.graphs.base import GraphReadingModel

        assert isinstance(fitted, GraphReadingModel)
        with announcing_compilation():
            explain_graphs(fitted, fitted.open(data, edges, given), SceneRequest(names, misclassified, locate), request)


@click.command()
@model_options
@csv_option
def locate(model: Path, data: Path, edges: Path | None, overrides: tuple[str, ...], out: Path) -> None:
    """Predict where the object that a scene lacks belongs."""
    refuse_other_formats(out)
    _refuse_to_overwrite(out, model, data, edges)
    fitted = _graph_model(model)
    with _reading_keys(overrides) as given:
        graphs = fitted.read(fitted.open(data, edges, given))
    _write_rows(fitted.locate(graphs), out)


@contextmanager
def _reading_keys(overrides: tuple[str, ...]) -> Iterator["NewDataOptions"]:
    """The keys that `--set` gives for new data. A doubt about that data says how to give one."""
    from smrf_cli.experiment.spec_file import new_data_options

    try:
        yield new_data_options(overrides)
    except Doubt as doubt:
        if not doubt.keys:
            raise
        settings = (f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in doubt.keys.items())
        options = " ".join(f"--set {shlex.quote(setting)}" for setting in settings)
        raise InputError(f"{doubt} Here, such a key is given as in: {options}") from None


def _graph_model(path: Path) -> "GraphModel":
    from smrf_cli.models.graphs.model import GraphModel
    from smrf_cli.models.storage.model_file import read_model

    if not isinstance(model := read_model(path).model, GraphModel):
        raise InputError(f"{path}: this model has no concept of objects. Locating needs an smrf_tree of scenes.")
    return model


def _write_rows(rows: "pd.DataFrame", out: Path) -> None:
    write_rows(rows, out)
    _say_where(len(rows), out)


def _say_where(count: int, out: Path) -> None:
    click.echo(f"{count:,} predictions are in {place_of(out)}", err=is_stream(out))


def _refuse_to_overwrite(out: Path, *inputs: Path | None) -> None:
    from smrf_cli.data.formats.folders import would_be_data

    if is_stream(out):
        return
    for each in filter(None, inputs):
        within = list(each.iterdir()) if each.is_dir() else []  # which may be links
        if out.exists() and any(file.exists() and out.samefile(file) for file in (each, *within)):
            raise InputError(f"{out}: this file is an input, and would be lost. Choose another --out.")
        if would_be_data(out, each):
            raise InputError(f"{out}: the next run would read this as data of {each}. Choose an --out outside it.")
