"""`smrf explain` for a model of graphs: pictures of some, or a file of contributions."""

from dataclasses import dataclass, replace
from functools import partial

import click
import numpy as np

from smrf_cli.cli.reasons import HeldRows, Request, explain_rows
from smrf_cli.data.reading.graphs import GraphReader
from smrf_cli.data.reading.molecules import ROW
from smrf_cli.errors import InputError
from smrf_cli.models.description import Explanation
from smrf_cli.models.graphs import explanation
from smrf_cli.models.graphs.base import GraphReadingModel
from smrf_cli.models.graphs.grounds import MARK
from smrf_cli.models.graphs.model import GraphModel
from smrf_cli.models.patterns.explanation import explain_patterns
from smrf_cli.models.patterns.model import PatternModel
from smrf_cli.models.tables.reasons.lines import chosen_outputs
from smrf_cli.report.scene_picture import draw_explanations

DRAWN_GRAPHS = 6  # fill one picture
MOST_NAMED_MARKS = 8  # objects of a graph that the terminal lists; more are left to the picture
LISTED_PATTERNS = 20  # for each graph and target, of the thousands that a forest has


@dataclass(frozen=True)
class SceneRequest:
    names: tuple[str, ...] = ()
    misclassified: bool = False
    locate: bool = False


def explain_graphs(model: GraphReadingModel, reader: GraphReader, wanted: SceneRequest, request: Request) -> None:
    if request.rows:
        raise InputError("--rows is for tables. Choose graphs with --graph.")
    wanted = replace(wanted, names=wanted.names + request.keys)
    request = replace(request, keys=())
    if isinstance(model, GraphModel):
        _draw(_of_concepts(model, reader, wanted, request), request)
        return
    assert isinstance(model, PatternModel)
    if wanted.misclassified or wanted.locate:
        raise InputError("--misclassified and --locate need an smrf_tree or smrf_forest of one class. Use --graph.")
    graphs = model.read(reader, everything=request.is_picture)
    rows = graphs.rows_named(wanted.names) if wanted.names else np.arange(len(graphs))
    if not request.is_picture:
        chosen = graphs.take(rows)
        top = request.top or (None if model.settings.kind == "rules" else LISTED_PATTERNS)
        ids = reader.identity().iloc[rows]
        if graphs.structures is not None and len(ids.columns) > 1:  # the contributions have a `row` of their own
            ids = ids.drop(columns=ROW)
        features = model.features(chosen, request.jobs)
        explain_rows(model.table, HeldRows(features, ids), replace(request, top=top), reader.numbers()[rows])
        return
    if request.top:
        raise InputError("--top is for a file of contributions. Leave it out, or name a .csv file.")
    outputs = chosen_outputs(model.table.targets, request.targets, "--target").tolist() if request.targets else [None]
    if len(outputs) > DRAWN_GRAPHS:
        raise InputError(f"--target names {len(outputs):,} targets, and a picture holds {DRAWN_GRAPHS}. Name fewer.")
    drawn = graphs.take(rows if wanted.names else rows[: max(DRAWN_GRAPHS // len(outputs), 1)])
    _draw([scene for output in outputs for scene in explain_patterns(model, drawn, output)], request)


def _of_concepts(model: GraphModel, reader: GraphReader, wanted: SceneRequest, request: Request) -> list[Explanation]:
    if request.chooses or not request.is_picture:
        raise InputError(
            "This model explains a graph in a picture: name a .png, .pdf or .svg file, without --target or --top. "
            "`smrf predict` lists the objects that match."
        )
    graphs = model.read(reader, everything=True)
    labels = _true_labels(reader, required=wanted.misclassified)
    rows = graphs.rows_named(wanted.names) if wanted.names else np.arange(len(graphs))
    if labels is not None and wanted.misclassified:
        wrong = rows[model.misclassified(graphs.take(rows), labels[rows])]
        click.echo(f"{len(wrong):,} of {len(rows):,} graphs are misclassified.")
        rows = wrong
    if not wanted.names:
        rows = rows[:DRAWN_GRAPHS]
    if not len(rows):
        return []
    return list(explanation.explain(model, graphs.take(rows), None if labels is None else labels[rows], wanted.locate))


def _draw(scenes: list[Explanation], request: Request) -> None:
    if not scenes:
        return
    for scene in scenes:
        marks = sorted(f"object {each.mark}" for each in scene.named_objects if each.mark[:1] not in ("", MARK))
        click.echo("\n  ".join([scene.title, *(marks if len(marks) <= MOST_NAMED_MARKS else ()), *scene.conditions]))
    request.save_picture(partial(draw_explanations, scenes))


def _true_labels(reader: GraphReader, required: bool) -> np.ndarray | None:
    """New data needs none, so unless they are required, absent or incomplete ones are passed over."""
    if required and not reader.sheet.find(reader.options.label):
        raise InputError(
            f"{reader.sheet.path}: --misclassified needs the true labels. Add the column '{reader.options.label}'."
        )
    try:
        return reader.labels()
    except InputError:
        if required:
            raise
        return None
