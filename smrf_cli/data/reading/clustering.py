"""The columns that splits make alike, where those are not the targets."""

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets, TargetSchema
from smrf_cli.data.reading.parts import Parts
from smrf_cli.data.reading.targets import TargetReader
from smrf_cli.errors import InputError


def read_clustered(reader: TargetReader, targets: TargetSchema, training_files: int) -> Targets | None:
    """None where `clustering` is not given, or names just the targets."""
    parts = reader.parts
    names = _clustered_names(parts)
    if not names or set(names) == set(reader.predicted):
        return None
    if reader.classes and names == [reader.classes.column]:
        return reader.hierarchical(reader.classes)
    parts.excuse_from(names, training_files)
    return _as_targets(_flat_columns(reader, names), parts, targets.of_kind("label"))


def in_place_of_targets(reader: TargetReader, features: Table) -> Targets:
    """For a table without targets: what its clusters are to be alike in, which is by default every feature."""
    names = _clustered_names(reader.parts)
    columns = _flat_columns(reader, names) if names else features.without_empty_columns()
    if not columns.names:
        raise InputError(f"{reader.first.path}: no column has a value to cluster by. Check the file and `ignore:`.")
    return _as_targets(columns, reader.parts, []).as_stand_ins()


def _clustered_names(parts: Parts) -> list[str]:
    names = []
    for pattern in parts.options.clustering:
        names += parts.unassigned(parts.first.select([pattern], "clustering"), pattern, "clustering")
    return list(dict.fromkeys(names))


def _flat_columns(reader: TargetReader, names: list[str]) -> Table:
    """Without the ids that a pattern took in."""
    parts = reader.parts
    structured = {*parts.first.of_kind("timeseries", "hierarchical", "relational"), reader.class_column}
    if unsuited := [name for name in names if name in structured]:
        raise InputError(
            f"{parts.first.path}: `clustering:` takes in '{unsuited[0]}', whose cells are no single numbers or "
            "categories. Leave it out, or make it the target and give no `clustering:`."
        )
    table = parts.table(names, kept={*parts.types, *parts.options.clustering, *reader.names})
    if not table.names:
        raise InputError(f"{parts.first.path}: `clustering:` takes in only ids and text. Name other columns.")
    return table


def _as_targets(columns: Table, parts: Parts, labels: list[str]) -> Targets:
    declared = {name for name, kind in parts.types.items() if kind == "label"}
    return Targets.of(columns, declared.union(labels))
