"""The keys of a spec that say how to read data.

A key that suits only graphs or only tables says so at the start of its description.
"""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from smrf_cli.sections import Names, Section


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
    annotations: str | None = Field(None, description="A CSV of key and class; `column` then holds each row's key.")
    leave_out: Names = Field([], description="Classes that are predicted but not scored.")
    feature_depth: PositiveInt = Field(1, description="Where other columns are the targets: levels used as features.")


class SharedOptions(Section):
    ignore: Names = Field([], description="Columns to leave out; `*` matches any text.")
    types: dict[str, Literal["numeric", "nominal", "label"]] = Field(
        {},
        description="Column to type, where the guess is wrong. A table's column named here is never taken for an id.",
    )
    group: str | None = Field(None, description="A column whose equal values stay in one fold.")
    fold: str | None = Field(None, description="A column that gives each example's fold.")


class ColumnOptions(SharedOptions):
    targets: Names = Field([], description="Tables: the columns to predict.")
    features: Names = Field([], description="Tables: the columns to predict from; all others, if not given.")
    weight: str | None = Field(None, description="Tables: a column of row weights for training.")
    hierarchy: HierarchyOptions | None = Field(None, description="Tables: a hierarchy of classes as the target.")
    series: Names = Field([], description="Tables: the columns that form a time series, as the target.")
    distance: Literal["euclidean", "dtw", "qdm", "correlation"] = Field("dtw", description="Tables: between series.")
    xml: str | None = Field(None, description="ARFF: Mulan's list of labels, unless it lies beside the file.")
    sparse_index: Annotated[int, Field(ge=0, le=1)] = Field(0, description="ARFF: 1 for sparse rows that Clus counts.")


class GraphOptions(SharedOptions):
    graph: str = Field("graph", description="Graphs: the column that names each object's graph.")
    label: str = Field("label", description="Graphs: the column of labels.")
    labels: str | None = Field(None, description="Graphs: a CSV of graph names and labels, as COCO files need.")
    positive: str | None = Field(
        None, description="Graphs: which of two labels holds the concept, unless it is 1, true or yes."
    )
    object: str = Field(
        "object", description="Graphs: the column that names objects, for tracks, edges and explanations."
    )
    time: str = Field("time", description="Graphs: the column of times, which makes each object a track.")
    attributes: dict[str, Annotated[Names, Field(min_length=1)]] = Field(
        {}, description="Graphs: attribute name to its columns, where their names do not show it."
    )
    angles: dict[str, Literal["degrees", "radians"]] = Field(
        {}, description="Graphs: column to its unit, for angles that wrap around."
    )
    edges: Names = Field([], description="Graphs: a CSV of graph, source, target and attributes; or one for each file.")
    directed: bool = Field(False, description="Graphs: an edge holds only from its source to its target.")
