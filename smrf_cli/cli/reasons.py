"""`smrf explain` for a table model: its contributions, as a file of lines or as a picture."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from smrf_cli.data.names import is_unnamed
from smrf_cli.errors import InputError, suggest
from smrf_cli.files import OutputFolder, atomic_write
from smrf_cli.row_files import write_rows

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from smrf_cli.data.containers.table import Table
    from smrf_cli.models.tables.model import TableModel
    from smrf_cli.models.tables.reasons.lines import Lines

PICTURE_SUFFIXES = (".png", ".pdf", ".svg")
FILE_SUFFIXES = (".csv", ".parquet", ".pq", "")  # a stream such as /dev/stdout has none
MOST_LINES = 20_000_000  # about a gigabyte of CSV, and as much memory
DRAWN_ROWS = 3
DRAWN_TARGETS = 3
DRAWN_FEATURES = 8
MOST_PANELS = 24
MOST_BARS = 40


@dataclass(frozen=True)
class Request:
    out: Path | None = None  # a picture in results/, if none
    rows: str | None = None
    keys: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    top: int | None = None
    jobs: int = 1

    @property
    def is_picture(self) -> bool:
        return self.out is None or self.out.suffix.lower() in PICTURE_SUFFIXES

    @property
    def chooses(self) -> bool:
        return bool(self.rows or self.keys or self.targets or self.top)

    def check(self) -> None:
        if self.out and self.out.suffix.lower() not in (*FILE_SUFFIXES, *PICTURE_SUFFIXES):
            raise InputError(f"--out {self.out}: name a file that ends in .csv, .parquet, .png, .pdf or .svg.")

    def save_picture(self, draw: Callable[..., Any]) -> None:
        from smrf_cli.report.figure import Picture

        out = self.out
        with atomic_write(out) if out else OutputFolder(Path("results")).open("explanation.png") as file:
            file.write(Picture("", "", draw).render(out.suffix.lower().lstrip(".") if out else "png")[0])
        click.echo(f"The picture is in {out or 'results/explanation.png'}")


def reason_options(command: Callable[..., Any]) -> Callable[..., Any]:
    options = [
        click.option("--rows", metavar="1-20,35", help="A table's rows, from 1.  [default: all; in a picture, three]"),
        click.option("--key", "keys", multiple=True, help="A row, by its key or first id."),
        click.option("--target", "targets", multiple=True, help="A target, TARGET=LEVEL, a pattern or a range."),
        click.option("--top", type=click.IntRange(1), help="Only so many of the largest, and the sum of the others."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def explain_rows(
    model: "TableModel", features: "Table", ids: "pd.DataFrame", request: Request, numbers: "np.ndarray | None" = None
) -> "np.ndarray":
    """Returns the rows that it explained. `ids` name the rows of `features`, the key first, and may have no column.

    Where the rows are only some of a file's, `numbers` say which, for a file of contributions.
    """
    from smrf_cli.models.predictions import PLAIN
    from smrf_cli.models.tables.prediction_files import check_options
    from smrf_cli.models.tables.reasons.contributions import require_sums
    from smrf_cli.models.tables.reasons.lines import chosen_outputs

    require_sums(model)
    check_options(model, PLAIN)
    rows = _chosen_rows(request, ids, len(features))
    outputs = chosen_outputs(model.targets, request.targets, "--target")
    if request.is_picture:
        rows = rows if request.rows or request.keys else rows[:DRAWN_ROWS]
        _draw(model, features, ids, rows, outputs, request)
    else:
        _write(model, features, ids, rows, outputs, request, numbers)
    return rows


def _chosen_rows(request: Request, ids: "pd.DataFrame", count: int) -> "np.ndarray":
    import numpy as np
    import pandas as pd

    if not count:
        raise InputError("The data has no rows to explain. Give a file that has some.")
    chosen = [] if request.rows is None else [_row_range(part, count) for part in request.rows.split(",")]
    if request.keys and ids.columns.empty:
        raise InputError("--key needs a column that names the rows, and there is none. Give --rows with their numbers.")
    for key in request.keys:
        names = ids.iloc[:, 0].astype(str)
        chosen.append(np.flatnonzero(names == key))
        if not len(chosen[-1]):
            raise InputError(f"--key {key}: no row has this {ids.columns[0]}. {suggest(key, names.dropna())}")
    return pd.unique(np.concatenate(chosen)) if chosen else np.arange(count)


def _row_range(text: str, count: int) -> "np.ndarray":
    import numpy as np

    ends = re.fullmatch(r"\s*([0-9]{1,18})\s*(?:[-:]\s*([0-9]{1,18})\s*)?", text)
    if not ends or not 1 <= int(ends[1]) <= int(ends[2] or ends[1]) <= count:
        raise InputError(f"--rows: '{text}' is no row or range from 1 to {count}. Write them as in 1-20,35.")
    return np.arange(int(ends[1]) - 1, int(ends[2] or ends[1]))


def _write(
    model: "TableModel",
    features: "Table",
    ids: "pd.DataFrame",
    rows: "np.ndarray",
    outputs: "np.ndarray",
    request: Request,
    numbers: "np.ndarray | None",
) -> None:
    from smrf_cli.models.predictions import with_ids
    from smrf_cli.models.tables.reasons.contributions import Explainer
    from smrf_cli.models.tables.reasons.lines import Lines

    assert request.out
    explainer = Explainer.of(model, outputs)
    lines = Lines(explainer, request.top)
    if (count := len(rows) * lines.most_per_row) > MOST_LINES:
        raise InputError(
            f"{len(rows):,} rows and {len(outputs):,} targets would take up to {count:,} lines, past the limit of "
            f"{MOST_LINES:,}. Choose some with --rows or --target, or keep the largest contributions with --top."
        )
    say = partial(click.echo, err=request.out.exists() and not request.out.is_file())
    say(explainer.method)
    table = _table(lines, model, features, rows, request.jobs)
    texts = {name: "category" for name, dtype in ids.dtypes.items() if dtype.kind == "O"}
    places = table["row"].to_numpy() - 1
    if numbers is not None:
        table["row"] = numbers[places]
    write_rows(with_ids(table, ids.astype(texts).take(places) if ids.size else None), request.out)
    say(f"{len(table):,} contributions for {len(rows):,} row{'s' * (len(rows) > 1)} are in {request.out}")


def _draw(
    model: "TableModel",
    features: "Table",
    ids: "pd.DataFrame",
    rows: "np.ndarray",
    outputs: "np.ndarray",
    request: Request,
) -> None:
    import numpy as np
    import pandas as pd

    from smrf_cli.models.tables.reasons.contributions import Explainer
    from smrf_cli.models.tables.reasons.lines import Lines, telling_outputs
    from smrf_cli.report.waterfalls import draw_waterfalls

    top = request.top or DRAWN_FEATURES
    if top > MOST_BARS:
        raise InputError(f"--top {top}: a picture holds {MOST_BARS} bars at most. Ask for fewer, or for a .csv file.")
    per_row = len(outputs) if request.targets else min(DRAWN_TARGETS, len(model.targets.names))
    if len(rows) * per_row > MOST_PANELS:
        raise InputError(
            f"{len(rows):,} rows and {per_row:,} targets are too many for a picture, which holds {MOST_PANELS} charts. "
            "Choose fewer with --rows and --target, or ask for a .csv file."
        )
    by_row = [outputs] * len(rows)
    if not request.targets:
        by_row = [telling_outputs(model.targets, scores)[:per_row] for scores in model.scores(features.take(rows))]
    explainer = Explainer.of(model, pd.unique(np.concatenate(by_row)))
    click.echo(explainer.method)
    table = _table(Lines(explainer, top), model, features, rows, request.jobs)
    charts = {}
    for row, own_outputs in zip(rows, by_row, strict=True):
        title = f"Row {row + 1}"
        if ids.size and pd.notna(name := ids.iloc[row, 0]):
            title += f": {name}" if is_unnamed(ids.columns[0]) else f": {ids.columns[0]} {name}"
        own = table[table["row"] == row + 1]
        charts[title] = [own[own["target"] == model.targets.output_names[output]] for output in own_outputs]
    note = explainer.method
    if model.targets.transform:
        note += f" Amounts are on the scale of the {model.targets.transform} transform."
    request.save_picture(partial(draw_waterfalls, charts, note))


def _table(lines: "Lines", model: "TableModel", features: "Table", rows: "np.ndarray", jobs: int) -> "pd.DataFrame":
    from smrf_cli.models.tables.data import feature_values
    from smrf_cli.notices import progress_bar

    values = feature_values(features.take(rows), model.features)
    with progress_bar(total=len(rows), unit="row") as bar:
        return lines.table(values, rows + 1, jobs, bar.update)
