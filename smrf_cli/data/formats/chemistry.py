"""From SMILES and Molfiles to atoms and bonds. Nothing else imports RDKit."""

import re
from collections.abc import Sequence
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from smrf_cli.data.containers.graphs import SOURCE, TARGET, Graphs
from smrf_cli.errors import InputError

ELEMENT = "element"
AROMATIC = "aromatic"
HYDROGENS = "hydrogens"
ATOM_COLUMNS = [ELEMENT, AROMATIC, HYDROGENS, "charge"]
COORDINATES = ["x", "y", "z"]
BOND = "bond"
_LOG_PREFIX = re.compile(r"^\[[\d:]+\] *(SMILES Parse Error: |ERROR: )?")
_BANNERS = ("", "****", "Post-condition Violation", "Pre-condition Violation", "Invariant Violation", "Range Error")


class Molecules(NamedTuple):
    graphs: Graphs  # of those that parse, each named by its place among all
    canonical: np.ndarray  # their SMILES, which are equal for equal molecules
    faults: dict[int, str]  # why each of the others does not, by its place


class Depiction(NamedTuple):
    """A flat drawing, in which a bond is 1 long."""

    atoms: pd.DataFrame
    bonds: pd.DataFrame
    places: np.ndarray
    ring_centres: list[list[float] | None]  # for each bond: that of its ring, if it is in one


def _rdkit() -> ModuleType:
    try:
        import rdkit.Chem.rdDepictor
    except ImportError:
        raise InputError("Molecules are read by RDKit. Install it with: pip install 'smrf-cli[chem]'") from None
    if not hasattr(rdkit.rdBase, "CaptureErrorLog"):
        raise InputError(f"RDKit {rdkit.__version__} is too old. Update it with: pip install 'smrf-cli[chem]'")
    return rdkit


def parse_molecules(texts: Sequence[str | None], are_molfiles: bool = False) -> Molecules:
    """The objects are the heavy atoms, in the order in which they are written."""
    rdkit = _rdkit()
    faults: dict[int, str] = {}
    atoms: list[list[tuple[Any, ...]]] = []
    bonds: list[list[tuple[Any, ...]]] = []
    canonical: list[str] = []
    structures: list[bytes] = []
    with rdkit.rdBase.BlockLogs():
        for place, text in enumerate(texts):
            try:
                molecule = _parse(rdkit, text, are_molfiles)
            except ValueError as fault:
                faults[place] = str(fault)
                continue
            atoms.append(_atoms(molecule))
            bonds.append(_bonds(molecule))
            canonical.append(rdkit.Chem.MolToSmiles(molecule))
            structures.append(molecule.ToBinary())
    places = np.delete(np.arange(len(texts)), list(faults))
    atom_rows, atom_starts = _stacked(atoms, ATOM_COLUMNS + COORDINATES)
    bond_rows, bond_starts = _stacked(bonds, [SOURCE, TARGET, BOND])
    atom_rows = atom_rows.astype(dict.fromkeys([HYDROGENS, "charge", *COORDINATES], float))
    atom_rows = atom_rows.astype({ELEMENT: "category", AROMATIC: pd.CategoricalDtype(["no", "yes"])})
    if not atom_rows["z"].abs().max() > 0:  # some programs call their flat drawings 3D
        atom_rows = atom_rows.drop(columns=COORDINATES)
    edges = Graphs(bond_rows.astype({SOURCE: int, TARGET: int, BOND: "category"}), bond_starts, places)
    graphs = Graphs(atom_rows, atom_starts, places, edges, structures=np.array(structures, object))
    return Molecules(graphs, np.array(canonical, object), faults)


def depict(structure: bytes) -> Depiction:
    """Of an entry of `Graphs.structures`, with its long axis level."""
    chem = _rdkit().Chem
    molecule = chem.Mol(structure)
    chem.rdDepictor.Compute2DCoords(molecule, bondLength=1.0, useRingTemplates=True)
    if molecule.GetNumBonds():
        chem.rdDepictor.StraightenDepiction(molecule, minimizeRotation=True)
    places = molecule.GetConformer().GetPositions()[:, :2]

    def is_aromatic(ring: Sequence[int]) -> bool:
        return all(molecule.GetAtomWithIdx(index).GetIsAromatic() for index in ring)

    rings = sorted(molecule.GetRingInfo().AtomRings(), key=lambda ring: (not is_aromatic(ring), len(ring)))
    bonds = pd.DataFrame(_bonds(molecule), columns=[SOURCE, TARGET, BOND])
    centres = [
        next((places[list(ring)].mean(axis=0).tolist() for ring in rings if source in ring and target in ring), None)
        for source, target in zip(bonds[SOURCE], bonds[TARGET], strict=True)
    ]
    atoms = pd.DataFrame(_atoms(molecule), columns=ATOM_COLUMNS + COORDINATES)
    return Depiction(atoms[ATOM_COLUMNS], bonds, places, centres)


def _parse(rdkit: ModuleType, text: str | None, is_molfile: bool) -> Any:
    if not text or not text.strip():
        raise ValueError("it is empty")
    with rdkit.rdBase.CaptureErrorLog() as log:
        molecule = _from_molfile(rdkit, text) if is_molfile else _from_smiles(rdkit, text)
    if molecule is None:
        reasons = (_LOG_PREFIX.sub("", line).rstrip(". ") for line in log.messages.splitlines())
        reason = next((each for each in reasons if each not in _BANNERS), "RDKit cannot parse it")
        raise ValueError(reason if is_molfile or text in reason else f"{reason}, in '{text}'")
    if molecule.GetNumAtoms() > molecule.GetNumHeavyAtoms():  # such as deuterium, which parsing keeps
        molecule = rdkit.Chem.RemoveAllHs(molecule)
    if not molecule.GetNumAtoms():
        raise ValueError("it has no heavy atom")
    return molecule


def _from_smiles(rdkit: ModuleType, text: str) -> Any:
    if not text.isascii():  # RDKit would drop such characters from either end
        raise ValueError("it holds a character that no SMILES has")
    strictly = rdkit.Chem.SmilesParserParams()
    strictly.parseName = False  # or else `C CO` would be methane, by the name of CO
    return rdkit.Chem.MolFromSmiles(text, strictly)


def _from_molfile(rdkit: ModuleType, text: str) -> Any:
    """Unlike `MolFromMolBlock`, a supplier logs its reasons as errors."""
    supplier = rdkit.Chem.SDMolSupplier()
    supplier.SetData(f"{text}$$$$\n")
    return next(supplier, None)


def _atoms(molecule: Any) -> list[tuple[Any, ...]]:
    places = np.full((molecule.GetNumAtoms(), len(COORDINATES)), np.nan)
    if molecule.GetNumConformers() and molecule.GetConformer().Is3D():
        places = molecule.GetConformer().GetPositions()
    atoms = map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms()))  # GetAtoms is a slow iterator
    return [
        (atom.GetSymbol(), "yes" if atom.GetIsAromatic() else "no", atom.GetTotalNumHs(), atom.GetFormalCharge(), *at)
        for atom, at in zip(atoms, places.tolist(), strict=True)
    ]


def _bonds(molecule: Any) -> list[tuple[Any, ...]]:
    bonds = map(molecule.GetBondWithIdx, range(molecule.GetNumBonds()))
    return [(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), bond.GetBondType().name.lower()) for bond in bonds]


def _stacked(by_molecule: list[list[tuple[Any, ...]]], columns: list[str]) -> tuple[pd.DataFrame, np.ndarray]:
    """One table, and where each molecule starts in it."""
    rows = pd.DataFrame([row for own in by_molecule for row in own], columns=columns)
    return rows, np.cumsum([0, *map(len, by_molecule)])
