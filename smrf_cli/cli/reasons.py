"""`smrf explain` for a table model: its contributions, as a file of lines or as a picture."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import click

from smrf_cli.data.names import is_unnamed
from smrf_cli.errors import InputError, suggest
from smrf_cli.files import OutputFolder, atomic_write
from smrf_cli.row_files import is_stream, place_of, write_rows

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from smrf_cli.data.containers.table import Table
    from smrf_cli.models.tables.model import TableModel
    from smrf_cli.models.tables.reasons.lines import Lines

PICTURE_SUFFIXES = (".png", ".pdf", ".svg")
FILE_SUFFIXES = (".csv", ".tsv", ".parquet", ".pq", "")  # a stream such as /dev/stdout has none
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


class Rows(Protocol):
    """Ids name the rows, the key first, and may have no column."""

    def __len__(self) -> int: ...

    def id_blocks(self) -> Iterable["pd.DataFrame"]: ...

    def take(self, rows: "np.ndarray") -> tuple["Table", "pd.DataFrame"]:
        """Their features and ids."""


@dataclass(frozen=True)
class HeldRows:
    features: "Table"
    ids: "pd.DataFrame"

    def __len__(self) -> int:
        return len(self.features)

    def id_blocks(self) -> Iterable["pd.DataFrame"]:
        return [self.ids]

    def take(self, rows: "np.ndarray") -> tuple["Table", "pd.DataFrame"]:
        return self.features.take(rows), self.ids.iloc[rows]


def explain_rows(model: "TableModel", data: Rows, request: Request, numbers: "np.ndarray | None" = None) -> None:
    """Where the rows are only some of a file's, `numbers` say which, for a file of contributions."""
    from smrf_cli.models.predictions import PLAIN
    from smrf_cli.models.tables.prediction_files import check_options
    from smrf_cli.models.tables.reasons.contributions import require_sums
    from smrf_cli.models.tables.reasons.lines import chosen_outputs

    require_sums(model)
    check_options(model, PLAIN)
    rows = _chosen_rows(request, data)
    outputs = chosen_outputs(model.targets, request.targets, "--target")
    if request.is_picture:
        _draw(model, data, rows, outputs, request)
    else:
        _write(model, data, rows, outputs, request, numbers)


def _chosen_rows(request: Request, data: Rows) -> "np.ndarray":
    import numpy as np
    import pandas as pd

    if not (count := len(data)):
        raise InputError("The data has no rows to explain. Give a file that has some.")
    chosen = [] if request.rows is None else [_row_range(part, count) for part in request.rows.split(",")]
    if request.keys:
        chosen += _rows_of_keys(request.keys, data)
    if chosen:
        return pd.unique(np.concatenate(chosen))
    return np.arange(min(count, DRAWN_ROWS) if request.is_picture else count)


def _rows_of_keys(keys: tuple[str, ...], data: Rows) -> list["np.ndarray"]:
    import numpy as np

    found: dict[str, list[np.ndarray]] = {key: [] for key in keys}
    examples: list[str] = []
    first = 0
    for ids in data.id_blocks():
        if ids.columns.empty:
            raise InputError(
                "--key needs a column that names the rows, and there is none. Give --rows with their numbers."
            )
        names = ids.iloc[:, 0].astype(str)
        examples = examples or names.dropna().tolist()
        for key, places in found.items():
            places.append(first + np.flatnonzero(names == key))
        first += len(ids)
    rows = {key: np.concatenate(places) for key, places in found.items()}
    for key in keys:
        if not len(rows[key]):
            raise InputError(f"--key {key}: no row has this {ids.columns[0]}. {suggest(key, examples)}")
    return list(rows.values())


def _row_range(text: str, count: int) -> "np.ndarray":
    import numpy as np

    ends = re.fullmatch(r"\s*([0-9]{1,18})\s*(?:[-:]\s*([0-9]{1,18})\s*)?", text)
    if not ends or not 1 <= int(ends[1]) <= int(ends[2] or ends[1]) <= count:
        raise InputError(f"--rows: '{text}' is no row or range from 1 to {count}. Write them as in 1-20,35.")
    return np.arange(int(ends[1]) - 1, int(ends[2] or ends[1]))


def _write(
    model: "TableModel",
    data: Rows,
    rows: "np.ndarray",
    outputs: "np.ndarray",
    request: Request,
    numbers: "np.ndarray | None",
) -> None:
    from smrf_cli.data.reading.ids import with_ids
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
    features, ids = data.take(rows)
    say = partial(click.echo, err=is_stream(request.out))
    say(explainer.method)
    table = _table(lines, model, features, request.jobs)
    texts = {name: "category" for name, dtype in ids.dtypes.items() if dtype.kind == "O"}
    places = table["row"].to_numpy()
    table["row"] = (rows + 1 if numbers is None else numbers[rows])[places]
    write_rows(with_ids(table, ids.astype(texts).take(places) if ids.size else None), request.out)
    say(f"{len(table):,} contributions for {len(rows):,} row{'s' * (len(rows) > 1)} are in {place_of(request.out)}")


def _draw(
    model: "TableModel",
    data: Rows,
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
    features, ids = data.take(rows)
    by_row = [outputs] * len(rows)
    if not request.targets:
        by_row = [telling_outputs(model.targets, scores)[:per_row] for scores in model.scores(features)]
    explainer = Explainer.of(model, pd.unique(np.concatenate(by_row)))
    click.echo(explainer.method)
    table = _table(Lines(explainer, top), model, features, request.jobs)
    charts = {}
    for place, (row, own_outputs) in enumerate(zip(rows, by_row, strict=True)):
        title = f"Row {row + 1}"
        if ids.size and pd.notna(name := ids.iloc[place, 0]):
            title += f": {name}" if is_unnamed(ids.columns[0]) else f": {ids.columns[0]} {name}"
        own = table[table["row"] == place]
        charts[title] = [own[own["target"] == model.targets.output_names[output]] for output in own_outputs]
    note = explainer.method
    if model.targets.transform:
        note += f" Amounts are on the scale of the {model.targets.transform} transform."
    request.save_picture(partial(draw_waterfalls, charts, note))


def _table(lines: "Lines", model: "TableModel", features: "Table", jobs: int) -> "pd.DataFrame":
    """Its `row` is a place among these rows."""
    import numpy as np

    from smrf_cli.models.tables.data import feature_values
    from smrf_cli.notices import progress_bar

    with progress_bar(total=len(features), unit="row") as bar:
        return lines.table(feature_values(features, model.features), np.arange(len(features)), jobs, bar.update)
