"""Graphs from files with one row per molecule."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from smrf_cli.data.containers.graphs import OBJECT, Graphs
from smrf_cli.data.formats.chemistry import ATOM_COLUMNS, COORDINATES, Molecules, parse_molecules
from smrf_cli.data.formats.sdf import STRUCTURE, is_sdf
from smrf_cli.data.formats.sheet import Sheet, Wanted, wanted_type
from smrf_cli.data.names import is_unnamed, match_names
from smrf_cli.data.reading.graph_columns import attribute_frame
from smrf_cli.data.reading.graphs import GraphReader
from smrf_cli.data.reading.ids import with_ids
from smrf_cli.errors import InputError, abridge

SMILES = "smiles"  # the column's name, where nothing gives another
ROW = "row"
MOST_NAMED_FAULTS = 20


@dataclass(eq=False)
class MoleculeReader(GraphReader):
    """Its `sheet` has the rows whose molecules parse. The objects' columns are made from those molecules."""

    def __post_init__(self) -> None:
        whole = self.sheets.objects
        self.molecules = _parsed(whole, self.options.smiles or SMILES)
        self._parsed_rows = self.molecules.graphs.names
        self.sheet = whole.take(self._parsed_rows) if self.molecules.faults else whole
        self.owners = np.arange(len(self.sheet))
        self.key = whole.find(self.options.key) if self.options.key else None
        self.names = self.sheet.rows + 1
        if self.key:
            keys = self.sheet.text(self.key)
            self.names = np.where(pd.isna(keys), self.names, keys)

    @property
    def made_columns(self) -> list[str]:
        return ATOM_COLUMNS + COORDINATES

    @property
    def object_columns(self) -> list[str]:
        return [*self.molecules.graphs.objects.columns, *self._scene_columns()]

    @property
    def fingerprints(self) -> np.ndarray:
        """Hashes, which are equal for equal molecules."""
        return pd.util.hash_array(self.molecules.canonical)

    @cached_property
    def ignored(self) -> list[str]:
        """The structures too, so that no pattern of targets or attributes takes them."""
        written = STRUCTURE if is_sdf(self.sheet.path) else _smiles_column(self.sheet, self.options.smiles or SMILES)
        return [*super().ignored, written]

    @cached_property
    def roles(self) -> dict[str, str]:
        return {}

    def attribute_columns(self) -> list[str]:
        return [name for name in self.object_columns if name in self._scene_columns() or not self._is_ignored(name)]

    def _is_ignored(self, made: str) -> bool:
        return any(made in match_names(pattern, self.made_columns) for pattern in self.options.ignore)

    def _scene_columns(self) -> list[str]:
        """Only those that `attributes` asks for: a row's other columns often give its targets away."""
        taken = {*self.assigned_columns(), *self.made_columns, OBJECT}
        free = [name for name in self.sheet.names if name not in taken]
        patterns = (pattern for each in self.options.attributes.values() for pattern in each)
        asked = (pattern for pattern in patterns if pattern not in self.made_columns)
        return list(dict.fromkeys(name for pattern in asked for name in match_names(pattern, free)))

    def graphs(self, wanted: Wanted | None = None, edge_types: Wanted | None = None, timed: bool = True) -> Graphs:
        parsed = self.molecules.graphs
        assert parsed.edges is not None
        if wanted is None:
            declared = self.sheet.resolve_types(self.options.types)
            wanted = {name: wanted_type(declared.get(name)) for name in self.attribute_columns()}
        made = [name for name in wanted if name in self.made_columns]
        if not set(made) <= set(parsed.objects.columns):
            warnings.warn(
                f"{self.sheet.path}: the training data has 3D coordinates, and these molecules have none. Their "
                "positions count as missing; to do without positions, train with `ignore: [x, y, z]`.",
                stacklevel=2,
            )
        of_scenes = attribute_frame(self.sheet.table({name: wanted[name] for name in wanted if name not in made}))
        on_atoms = of_scenes.iloc[parsed.owners].reset_index(drop=True)
        objects = pd.concat([parsed.objects.reindex(columns=made), on_atoms], axis=1)
        return replace(parsed, objects=objects, names=self.names, edges=replace(parsed.edges, names=self.names))

    def _file_identity(self) -> pd.DataFrame:
        """For every row of the file: its key, or else its number and its SMILES."""
        whole = self.sheets.objects
        if self.key:
            return pd.DataFrame({"key" if is_unnamed(self.key) else self.key: whole.text(self.key)})
        numbers = {ROW: whole.rows + 1}
        if is_sdf(whole.path):
            written = pd.Series(self.molecules.canonical, self._parsed_rows).reindex(range(len(whole)))
            return pd.DataFrame({**numbers, SMILES: written})
        column = _smiles_column(whole, self.options.smiles or SMILES)
        return pd.DataFrame({**numbers, column: whole.text(column)})

    def identity(self) -> pd.DataFrame:
        return self._file_identity().iloc[self._parsed_rows].reset_index(drop=True)

    def numbers(self) -> np.ndarray:
        return self._parsed_rows + 1

    def identified(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """A molecule that does not parse has its row too, with empty cells."""
        if self.molecules.faults:
            exact = predictions.select_dtypes(["integer", "bool"]).convert_dtypes()  # or a gap would make them floats
            predictions = predictions.astype(exact.dtypes.to_dict())
            predictions = predictions.set_axis(self._parsed_rows).reindex(range(len(self.sheets.objects)))
        return with_ids(predictions, self._file_identity())


def _smiles_column(sheet: Sheet, name: str) -> str:
    return sheet.require(name, "Name the column of SMILES with `smiles:`, or for a model with --set smiles=COLUMN.")


def _place(sheet: Sheet, row: int) -> str:
    """A text file's lines are not the rows that predictions count."""
    place = sheet.origin.place(row)
    return f"row {sheet.rows[row] + 1} ({place})" if sheet.notation.separator else place


def _parsed(sheet: Sheet, smiles: str) -> Molecules:
    """With a warning that names the rows that do not parse."""
    if is_sdf(sheet.path):
        molecules = parse_molecules(sheet.cells(STRUCTURE).values.to_pylist(), are_molfiles=True)
    else:
        molecules = parse_molecules(sheet.text(_smiles_column(sheet, smiles)).tolist())
    named = list(molecules.faults.items())[:MOST_NAMED_FAULTS]
    reasons = [f"{_place(sheet, row)}: {reason}" for row, reason in named]
    if not len(molecules.graphs):
        remedy = "Export the file again." if is_sdf(sheet.path) else f"Check that '{smiles}' holds SMILES."
        raise InputError(f"{sheet.path}: no molecule can be read ({reasons[0]}). {remedy}")
    if molecules.faults:
        if others := [sheet.origin.place(row) for row in list(molecules.faults)[MOST_NAMED_FAULTS:]]:
            reasons.append(f"likewise {abridge(others, MOST_NAMED_FAULTS)}")
        finding = f"{len(molecules.faults):,} of {len(sheet):,} molecules cannot be read, and are left out"
        warnings.warn("\n  ".join([f"{sheet.path}: {finding}. Correct them.", *reasons]), stacklevel=2)
    return molecules
