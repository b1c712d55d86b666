"""SMILES and SDF files, from reading to predictions."""

import gzip
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

from smrf_cli import InputError, SMRFTreeClassifier, read_graphs, read_smiles, save_model
from smrf_cli.experiment.dataset import Predicted
from smrf_cli.experiment.sources import load_unwritten

PLAIN = ["C" * length + end for length in range(1, 8) for end in ("O", "C#N")]
CHLORINATED = [f"Cl{each}" for each in PLAIN]
ROWS = pd.DataFrame({"SMILES": PLAIN + CHLORINATED, "active": [0] * len(PLAIN) + [1] * len(PLAIN)})
ROWS = ROWS.assign(id=[f"m{row}" for row in ROWS.index], activity=ROWS.active + ROWS.index / 100)


def record(smiles, depth=0.0, **properties):
    molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
    places = Chem.Conformer(molecule.GetNumAtoms())
    for atom in range(molecule.GetNumAtoms()):
        places.SetAtomPosition(atom, (atom, atom % 2, depth * atom))
    molecule.AddConformer(places)
    molecule.SetProp("_Name", f"of {smiles}")
    fields = "".join(f">  <{name}>  (1)\n{value}\n\n" for name, value in properties.items())
    return f"{Chem.MolToMolBlock(molecule)}{fields}$$$$\n"


def molecules(**keys):
    return load_unwritten({"path": "m.csv", "smiles": "SMILES", **keys})


def test_atoms_and_bonds():
    (atoms, bonds), (salt, none) = read_smiles(["N#Cc1ccc[nH]1", "[Na+].[2H][O-]"])
    assert list(atoms) == ["element", "aromatic", "hydrogens", "charge"]
    assert "".join(atoms.element) == "NCCCCCN"
    assert atoms.aromatic.tolist() == ["no"] * 2 + ["yes"] * 5
    assert atoms.hydrogens.tolist() == [0, 0, 0, 1, 1, 1, 1]
    assert bonds.to_numpy().tolist()[:3] == [[0, 1, "triple"], [1, 2, "single"], [2, 3, "aromatic"]]
    assert salt.to_numpy().tolist() == [["Na", "no", 0, 1], ["O", "no", 1, -1]]
    assert none.empty


@pytest.mark.parametrize("bad", ["C1CC", "C CO", "", None, "[H][H]", "CCé"])
def test_a_list_must_parse(bad):
    with pytest.raises(InputError, match="1 of the 2 SMILES cannot be read, first that at index 1"):
        read_smiles(["CC", bad])


def test_without_rdkit(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit.Chem.rdDepictor", None)
    with pytest.raises(InputError, match=r"pip install 'smrf-cli\[chem\]'"):
        read_smiles(["CC"])


def test_faults_are_named_and_left_out(folder, capfd):
    folder("m.csv", "SMILES,y\nCC,1.5\nC1CC,2\n,3\nCN(C)(C)(C)C,4\nCO,5\n")
    named = r"(?s)3 of 5 .*row 2 \(line 3\): unclosed ring.*row 3 .*: it is empty.*row 4 .*valence.*'CN\(C"
    with pytest.warns(UserWarning, match=named):
        dataset = molecules(targets="y")
    assert not capfd.readouterr().err
    written = dataset.predictions(Predicted(np.arange(2), dataset.targets.dense()), np.zeros(2, int))
    assert written.iloc[:, :4].to_dict("list") == {"row": [1, 5], "SMILES": ["CC", "CO"], "fold": [0, 0], "y": [1.5, 5]}
    with pytest.raises(InputError, match="no molecule can be read .* Check that 'y' holds SMILES"):
        molecules(targets="SMILES", smiles="y")


def test_other_columns_count_only_on_request(folder):
    ROWS.assign(charge=ROWS.activity, heat=ROWS.index % 3 + 0.5).to_csv("m.csv", index=False)
    plain = molecules(targets="charge").data
    assert list(plain.graphs.objects) == ["element", "aromatic", "hydrogens", "charge"]
    assert not plain.graphs.objects.charge.any()
    asked = molecules(label="active", attributes={"heat": "heat"}, ignore="aromatic").data.graphs
    assert list(asked.objects) == ["element", "hydrogens", "charge", "heat"]
    np.testing.assert_array_equal(asked.objects.heat, asked.owners % 3 + 0.5)
    with pytest.raises(InputError, match="no column matches 'activity'"):
        molecules(targets="activity", attributes={"a": "activity"})


@pytest.mark.parametrize("depth", [0, 0.5])
def test_sdf(folder, depth):
    broken = record("CN", y=2).replace(" N ", " Qq")
    folder("m.sdf.gz", gzip.compress((record("CCO", depth, y=1.5) + broken + record("CF", depth, z=1)).encode()))
    with pytest.warns(UserWarning, match=r"record 2 \(line 2\d\): .*Qq"):
        graphs, targets = read_graphs("m.sdf.gz", targets="y", key="name")
    assert graphs.names.tolist() == ["of CCO", "of CF"]
    np.testing.assert_array_equal(targets, [1.5, np.nan])
    atoms = graphs[0][0]
    assert atoms.hydrogens.tolist() == [3, 2, 1]
    assert atoms.z.tolist() == [0, 0.5, 1] if depth else "x" not in atoms


def test_repeats_stay_in_one_fold(folder):
    folder("m.csv", "SMILES,y,part\nCCO,1.5,a\nCC,2,a\nOCC,3,b\nCN,4,b\n")
    dataset = molecules(targets="y")
    assert pd.factorize(dataset.groups)[0].tolist() == [0, 1, 0, 2]
    assert "stay in its fold: 1" in dataset.summary()
    for key in ("fold", "group"):
        with pytest.warns(UserWarning, match=f"line 4: this molecule is also in m.csv, line 2, .* different {key}s"):
            molecules(targets="y", **{key: "part"})


def test_several_files_and_a_pattern_of_targets(folder):
    folder("m.csv", "SMILES,a,b\nCC,1.5,2\nCO,2,\n")
    folder("n.sdf", record("CN", a=3, b=4))
    dataset = molecules(path=["m.csv", "n.sdf"], targets="*")
    np.testing.assert_array_equal(dataset.targets.dense(), [[1.5, 2], [2, np.nan], [3, 4]])
    assert dataset.identity.to_dict("list") == {"row": [1, 2, 3], "SMILES": ["CC", "CO", "CN"]}


def test_labels_in_another_file_need_a_key(folder):
    folder("m.csv", "SMILES,id\nCC,2\nCO,1\n")
    folder("labels.csv", "id,label\n1,yes\n2,no\n")
    assert molecules(labels="labels.csv", key="id").labels.tolist() == ["no", "yes"]
    with pytest.raises(InputError, match="Give their column as `key:`"):
        molecules(labels="labels.csv")


def test_a_test_file_shares_no_molecule(folder):
    ROWS.to_csv("m.csv", index=False)
    folder("t.sdf", record("CCF", activity=9) + record("OCC", activity=9))
    with pytest.raises(InputError, match=r"t.sdf, record 2 .* also in m.csv, line 4"):
        molecules(targets="activity", test="t.sdf")
    assert molecules(targets="activity", test="t.sdf", allow_overlap=True).identity.row.tolist()[-3:] == [28, 29, 30]


@pytest.mark.filterwarnings("ignore:.*molecules cannot be read")
def test_a_model_reads_either_format(smrf):
    Path("m.sdf").write_text("".join(record(each.SMILES, active=each.active) for each in ROWS.itertuples()))
    Path("spec.yaml").write_text("data: {m: {path: m.sdf, targets: active, key: name}}\nmodels: {t: {kind: smrf_tree}}")
    assert "28 molecules" in smrf("train", "spec.yaml")
    Path("new.csv").write_text("Smiles\nCCCl\n\nC1C\nCCN\n")
    smrf("predict", "results/spec/models/m/t.smrf", "new.csv", "--out", "out.csv")
    out = pd.read_csv("out.csv", dtype=str).fillna("")
    assert list(out)[:2] == ["row", "Smiles"]
    assert out.Smiles.tolist() == ["CCCl", "", "C1C", "CCN"]
    assert out.prediction.tolist() == ["1", "", "", "0"]
    smrf("predict", "results/spec/models/m/t.smrf", "m.sdf", "--out", "out.csv")
    assert pd.read_csv("out.csv").iloc[:, 0].tolist() == [f"of {each}" for each in ROWS.SMILES]

    save_model(SMRFTreeClassifier().fit(read_smiles(ROWS.SMILES), ROWS.active), "own.smrf")
    Path("new.csv").write_text("structure\nCCCl\n")
    assert "--set smiles=COLUMN" in smrf("predict", "own.smrf", "new.csv", "--out", "out.csv", status=2)
    smrf("predict", "own.smrf", "new.csv", "--set", "smiles=structure", "--out", "out.csv")
    assert pd.read_csv("out.csv").prediction.tolist() == [1]
