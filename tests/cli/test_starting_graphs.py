"""What `smrf init` makes of molecules, tissue and tracks, whatever their columns are called."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from smrf_cli.experiment.plan import plan_evaluation
from smrf_cli.experiment.sources import load_datasets
from smrf_cli.experiment.spec_file import load_spec
from tests.data.test_molecules import ROWS, record

COUNT = 24  # graphs
SIZE = 4  # rows of each
OWNERS = np.repeat(np.arange(COUNT), SIZE)
PLACES = np.tile(np.arange(SIZE), COUNT)
X, Y = np.random.default_rng(0).random((2, COUNT * SIZE)).round(3)


@pytest.fixture
def init(smrf):
    """The data keys that it writes, but for `path`; and the data set, for which the spec must give a plan."""

    def run(path, *options):
        Path("spec.yaml").unlink(missing_ok=True)
        assert "TO MEND" not in smrf("init", path, "--out", "spec.yaml", *options)
        file = load_spec(Path("spec.yaml"))
        datasets = load_datasets(file)
        assert plan_evaluation(file, datasets)
        (keys,) = yaml.safe_load(Path("spec.yaml").read_text())["data"].values()
        return {key: value for key, value in keys.items() if key != "path"}, *datasets.values()

    return run


def test_smiles_by_content(init):
    ROWS.rename(columns={"SMILES": "mol"}).iloc[:, [2, 3, 0]].to_excel("m.xlsx", index=False)
    assert init("m.xlsx")[0] == {"smiles": "mol", "targets": ["activity"], "key": "id"}
    ROWS.to_parquet("m.parquet")
    assert init("m.parquet", "--targets", "active")[0] == {"smiles": "SMILES", "targets": ["active"], "key": "id"}


def test_assays_with_gaps(init):
    assays = {"NR-AR": ROWS.active.where(ROWS.index % 3 == 0), "SR-p53": ROWS.index % 2}
    pd.DataFrame({**assays, "smiles": ROWS.SMILES}).to_csv("m.csv", index=False)
    assert init("m.csv")[0] == {"smiles": "smiles", "targets": list(assays)}


def test_smiles_without_a_header(init):
    ROWS[["SMILES", "activity"]].to_csv("m.smi", sep=" ", header=False, index=False)
    keys, dataset = init("m.smi")
    assert keys == {"header_row": 0, "smiles": "column 1", "targets": ["column 2"]}
    assert len(dataset) == len(ROWS)


def test_sdf(init):
    Path("m.sdf").write_text("".join(record(row.SMILES, logS=row.activity) for row in ROWS.itertuples()))
    assert init("m.sdf")[0] == {"targets": ["logS"], "key": "name"}


@pytest.mark.parametrize("codes", [["C", "N", "O", "Cl", "S", "Br"], ["CO1", "CO2", "SP3", "SP4", "CN5", "NO11"]])
def test_codes_are_no_smiles(init, codes):
    pd.DataFrame({"size": X, "code": codes * 16, "yield": Y}).to_csv("t.csv", index=False)
    assert init("t.csv")[1].holds == "tables"


@pytest.mark.parametrize("given", ["first.csv", "second.csv"])
def test_atoms_with_bonds_beside_them(init, given):
    atoms = {"mol_id": OWNERS, "atom_index": PLACES, "symbol": np.where(X < 0.5, "C", "N"), "energy": Y[OWNERS]}
    pd.DataFrame(atoms).to_csv("first.csv", index=False)
    bonds = pd.DataFrame({"mol_id": OWNERS, "from": PLACES, "to": (PLACES + 1) % SIZE})
    bonds.to_csv("second.csv", index=False)
    bonds.assign(to=SIZE).to_csv("firsts.csv", index=False)  # of other objects
    keys, dataset = init(given)
    assert keys == {"edges": "second.csv", "graph": "mol_id", "targets": ["energy"], "object": "atom_index"}
    assert [each.name for each in dataset.attributes] == ["symbol"]


def test_cells_of_images_of_donors(init):
    cells = {"Patient": OWNERS // 2 + 70, "diagnosis": OWNERS // 8, "ObjectNumber": PLACES, "ImageNumber": OWNERS}
    pd.DataFrame({**cells, "Location_X": X, "Location_Y": Y, "type": Y > 0.5}).to_csv("cells.csv", index=False)
    keys, dataset = init("cells.csv")
    assert keys == {"graph": "ImageNumber", "label": "diagnosis", "object": "ObjectNumber", "group": "Patient"}
    assert [each.name for each in dataset.attributes] == ["location", "type"]
    assert "folds: 4" in Path("spec.yaml").read_text()  # as many as each class has donors


def test_tracks_in_scenes(init):
    tracks = {"video": OWNERS // 6, "pair": OWNERS, "ped": 2 * OWNERS + PLACES // 2, "frame": PLACES % 2}
    pd.DataFrame({**tracks, "x": X, "y": Y, "together": OWNERS % 2}).to_csv("tracks.csv", index=False)
    keys, dataset = init("tracks.csv")
    assert keys == {"graph": "pair", "label": "together", "object": "ped", "time": "frame", "group": "video"}
    assert "of 2 tracks" in dataset.summary()


def test_a_second_outcome_is_pointed_out(init):
    cells = {"image": OWNERS, "x": X, "y": Y, "months": OWNERS / 7, "relapse": OWNERS // 12}
    pd.DataFrame(cells).to_csv("cells.csv", index=False)
    assert init("cells.csv")[0]["label"] == "relapse"
    assert "each has one value a graph: months." in Path("spec.yaml").read_text()
