"""The keys of a spec that say how to read data."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from smrf_cli.sections import AsList, Names, Section

_SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _check_separator(given: str) -> str:
    separator = _SEPARATOR_NAMES.get(given.lower(), given)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise ValueError(f'{given!r} will not do. Give one character in quotes, such as ";", or `tab` or `space`')
    return separator


def _check_encoding(given: str) -> str:
    try:
        "a".encode(given)
    except (LookupError, ValueError):
        raise ValueError(f"there is no encoding {given!r}. Give one such as utf-8, utf-16 or cp1252") from None
    return given


def _check_coordinates(given: list[str]) -> list[str]:
    if given and not len(set(given)) == len(given) == 2:
        raise ValueError("give two different columns, as in `coordinates: [x, y]`")
    return given


Coordinates = Annotated[Names, AfterValidator(_check_coordinates)]
Transform = Literal["hellinger", "log1p"]
Text = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int | float | Path) else value)]


class FileOptions(Section):
    """How a file is written. Each key overrules a guess."""

    separator: Annotated[str, AfterValidator(_check_separator)] | None = Field(
        None, description='Between the cells of a text file: a character such as `";"`, or `tab` or `space`.'
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark, for numbers such as `1,234`; the other mark then groups thousands."
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        None, description="Whether the day, the month or the year comes first, for dates such as `01/02/2024`."
    )
    header_row: NonNegativeInt | None = Field(
        None, description="The line or row of the columns' names, from 1. With 0, they are `column 1`, `column 2`..."
    )
    footer_rows: NonNegativeInt = Field(0, description="Rows of totals or notes to drop from the end.")
    encoding: Annotated[str, AfterValidator(_check_encoding)] = Field(
        "utf-8", description="Of a text file, such as `cp1252` or `utf-16`."
    )
    sheet: Text | None = Field(None, description="Of a workbook: its name, or its number from 1.")
    missing: Annotated[list[Text | dict[str, Annotated[list[Text], AsList]]], AsList] = Field(
        [], description="Further values that mean missing. An item `{COLUMN: VALUES}` holds for one column."
    )

    @property
    def habits(self) -> dict[str, str]:
        """The keys that settle what another file leaves open, where they are given."""
        return self.model_dump(include={"decimal", "date_order"}, exclude_none=True)

    def only(self, *keys: str) -> "FileOptions":
        """These keys, or else all those that concern files."""
        return FileOptions.model_validate(self.model_dump(include={*(keys or FileOptions.model_fields)}))

    def for_other_files(self) -> "FileOptions":
        """What carries over to a file of edges, labels or further columns, whose rows are laid out in their own way."""
        return self.only("decimal", "date_order", "encoding", "missing")

    def overruled_by(self, other: "FileOptions") -> Self:
        given = {key: getattr(other, key) for key in other.model_fields_set & FileOptions.model_fields.keys()}
        return self.model_copy(update=given | {"missing": self.missing + other.missing})


class JoinedFile(FileOptions):
    """The long form of `join` and `target_file`: a path, and any of the keys from `separator` to `missing`."""

    path: Text = Field(description="The file.")


def _read_joined(given: Any) -> Any:
    return {"path": given} if isinstance(given, str | Path) else given


Joined = Annotated[JoinedFile, BeforeValidator(_read_joined)]


class HierarchyOptions(Section):
    """Where a hierarchy comes from. An ARFF file's hierarchical attribute needs none of this."""

    column: str | None = Field(
        None, description="The column of classes; several in a cell are joined by @, ; or a bar."
    )
    form: Literal["tree", "dag"] | None = Field(
        None, description="`tree`: a class is its whole path. `dag`: a class is its name, wherever it stands."
    )
    separator: str = Field("/", min_length=1, description="Between the levels of a path.")
    edges: str | None = Field(None, description="A CSV with the columns parent and child.")
    obo: str | None = Field(None, description="An ontology in OBO format.")
    annotations: str | None = Field(
        None, description="A table of key and class, or a GAF file; `column` then holds each row's key."
    )
    leave_out: Names = Field([], description="Classes that are predicted but not scored.")
    score_top_terms: bool = Field(False, description="Score GO's three top terms too, as Clus does.")
    feature_depth: PositiveInt = Field(1, description="Where other columns are the targets: levels used as features.")


class SharedOptions(FileOptions):
    ignore: Names = Field([], description="Columns to leave out; `*` matches any text, and `a:b` is a range.")
    types: dict[str, Literal["numeric", "nominal", "label", "date", "time"]] = Field(
        {},
        description="Column to type, where the guess is wrong. A table's column named here is never taken for an id.",
    )
    group: str | None = Field(None, description="A column whose equal values stay in one fold.")
    order: str | None = Field(
        None, description="A column of dates, times or numbers. Folds test only on examples later than they train on."
    )
    coordinates: Coordinates = Field(
        [], description="Two columns, such as `[x, y]` or `[lon, lat]`. Folds are blocks in space."
    )
    fold: str | None = Field(None, description="A column that gives each example's fold.")
    weight: str | None = Field(None, description="A column that gives each row's or graph's weight in training.")
    targets: Names = Field([], description="The columns to predict. With none, a table's rows are clustered.")
    target_file: Joined | None = Field(
        None, description="Like `join`, and its columns are the targets unless `targets` picks some."
    )
    hierarchy: HierarchyOptions | None = Field(None, description="A hierarchy of classes as the target.")
    series: Names = Field([], description="The columns that form a time series, as the target.")
    distance: Literal["euclidean", "dtw", "qdm", "correlation"] = Field("dtw", description="Between series.")
    transform: Transform | None = Field(
        None, description="Of numeric targets, as they are read. Scores and predictions are on that scale."
    )
    key: str | None = Field(
        None, description="The column that names rows or molecules. It is no feature, and stands first in predictions."
    )

    @property
    def placing(self) -> list[str]:
        """The columns that say when and where an example is."""
        return [self.order, *self.coordinates] if self.order else self.coordinates

    @property
    def names_targets(self) -> bool:
        return bool(self.targets or self.target_file or self.hierarchy or self.series)


class ColumnOptions(SharedOptions):
    features: Names = Field([], description="Tables: the columns to predict from; all others, if not given.")
    clustering: Names = Field(
        [], description="Tables: the columns that splits make alike, in place of the targets. They keep any other role."
    )
    join: Annotated[list[Joined], AsList] = Field(
        [], description="Tables: files of more columns, matched on `key`, or else on each file's first column."
    )
    xml: str | None = Field(None, description="ARFF: Mulan's list of labels, unless it lies beside the file.")
    sparse_index: Annotated[int, Field(ge=0, le=1)] = Field(0, description="ARFF: 1 for sparse rows that Clus counts.")


class GraphOptions(SharedOptions):
    graph: str = Field("graph", description="Graphs: the column that names each object's graph.")
    smiles: str | None = Field(None, description="Graphs: a column of SMILES, which makes each row a molecule.")
    label: str = Field("label", description="Graphs: the column of labels, where there are no `targets`.")
    labels: str | None = Field(
        None, description="Graphs: a CSV of graph names and their labels or `targets`, as COCO files need."
    )
    positive: str | None = Field(
        None, description="Graphs: which of two labels holds the concept, unless it is 1, true or yes."
    )
    object: str = Field(
        "object", description="Graphs: the column that names objects, for tracks, edges and explanations."
    )
    time: str = Field("time", description="Graphs: the column of times, which makes each object a track.")
    attributes: dict[str, Annotated[Names, Field(min_length=1)]] = Field(
        {},
        description="Graphs: attribute name to its columns, where their names do not show it. Of molecules, a row's "
        "other columns count only if they are named here.",
    )
    angles: dict[str, Literal["degrees", "radians"]] = Field(
        {}, description="Graphs: column to its unit, for angles that wrap around."
    )
    edges: Names = Field([], description="Graphs: a CSV of graph, source, target and attributes; or one for each file.")
    directed: bool = Field(False, description="Graphs: an edge holds only from its source to its target.")
    world_coordinates: bool | None = Field(
        None,
        description="Graphs: `false` forbids questions whose answer changes if a scene is turned or shifted. By "
        "default it is `false` for molecules, whose frame is arbitrary, and `true` for other graphs.",
    )

    @model_validator(mode="after")
    def _has_one_truth(self) -> Self:
        if self.names_targets and self.label != GraphOptions.model_fields["label"].default:
            raise ValueError("give `label` or targets, not both. `targets` may list the column of labels")
        if self.labels and self.target_file:
            raise ValueError("give `labels` or `target_file`, not both")
        return self


class NewDataOptions(FileOptions):
    """What `--set` may say of the file that a model is applied to."""

    join: Annotated[list[Joined], AsList] = Field([], description="Tables: files of more columns.")
    coordinates: Coordinates = Field([], description="Tables: the two columns of places, if they have other names.")
    smiles: str | None = Field(None, description="Graphs: the column of SMILES, if it has another name.")
