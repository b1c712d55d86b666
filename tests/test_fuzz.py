"""Damaged input is read or refused with an InputError: never another exception, and never a crash."""

import json
import os
import zipfile

import numpy as np
import pytest

from smrf_cli import InputError, PCTForest, load_model, read_graphs, read_table, save_model
from smrf_cli.data.options import NewDataOptions
from smrf_cli.experiment.spec_file import load_spec
from smrf_cli.models.storage.archive import Blob, read_archive, write_archive
from tests.helpers import ROOT, table

ROUNDS = int(os.environ.get("SMRF_FUZZ_ROUNDS", 150))
STORED = ROOT / "tests/stored/1"
PIECES = [
    *"{}[],'\"%?@/\\ \t\n:-*&!#;.019",
    "",
    "1e999",
    "nan",
    "\\n",
    "@data",
    "<<",
    "99999999999999999999",
    "é",
    "\x1b",
]
ARFF = """@relation 'r -C 1'
@attribute y {0,1}
@attribute 'a b' numeric
@attribute k {u,'v w'}
@attribute s timeseries
@attribute c hierarchical root/a,a/b
@data
1,2.5,'v w',[1,2],b,{2}
{0 1,1 ?,3 [3],4 a@b}
"""
BAGS = "@attribute i {p,q}\n@attribute b relational\n"
BAGS += '@attribute f real\n@end b\n@attribute c {0,1}\n@data\np,"1\\n2",1\nq,"?",0\n'
TEXTS = {
    "hierarchy.arff": (ARFF, read_table),
    "series.arff": (ARFF, lambda path: read_table(path, targets="s")),
    "flat.arff": ("@relation '-C -1'\n@attribute a real\n@attribute y {0,1}\n@data\n1.5,0\n2,1\n?,1\n", read_table),
    "bags.arff": (BAGS, read_graphs),
    "graphs.csv": ('graph,label,object,time,p_x,k\na,1,o,0,1.5,"u"\na,1,o,1,2,v\nb,0,o,0,,v\n', read_graphs),
    "table.csv": ("x;k;y\n1,5;u;0\n2;v;1\n;v;1\n", lambda path: read_table(path, targets="y")),
    "spec.yaml": (
        "seed: 1\ndata:\n  a: {generate: {task: tree}, ignore: [x]}\nmodels:\n"
        "  f: &f {kind: random_forest, features: 0.5, grid: {trees: [1, 2]}, tune: true}\n  g: {<<: *f}\n",
        load_spec,
    ),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_readers(name, tmp_path):
    (text, read), random, refusals = TEXTS[name], np.random.default_rng(0), 0
    (path := tmp_path / name).write_text(text)
    read(path)
    for _ in range(ROUNDS):
        damaged = text
        for at in random.integers(len(text), size=random.integers(1, 4)):
            damaged = damaged[:at] + random.choice(PIECES) + damaged[at + random.choice([0, 1, 1, 6]) :]
        path.write_text(damaged)
        try:
            read(path)
        except InputError:
            refusals += 1
    assert 0 < refusals < ROUNDS


def damage_json(node, random):
    keys = list(node) if isinstance(node, dict) else range(len(node))
    key = keys[random.integers(len(keys))]
    if isinstance(node[key], dict | list) and node[key] and random.random() < 0.85:
        damage_json(node[key], random)
    else:
        node[key] = [None, -1, 0, 7, 10**9, 0.5, "x", [], {}, [0], True][random.integers(11)]


def damage_array(array, random):
    array = array.copy()
    if array.size and random.random() < 0.7:
        array.flat[random.integers(array.size)] = np.array(random.choice([-2, 0, 1, 3, 10**6])).astype(array.dtype)
        return array
    return [array[1:], array.astype(np.int8), array[None], array[:0]][random.integers(4)]


def with_blobs(node, blobs):
    """A document that was read, ready to be written again. Its blobs are added to the list."""
    if isinstance(node, np.ndarray):
        blobs.append(Blob(node))
        return blobs[-1]
    if isinstance(node, dict):
        return {key: with_blobs(value, blobs) for key, value in node.items()}
    return [with_blobs(each, blobs) for each in node] if isinstance(node, list) else node


def damage_model(whole, damaged, random):
    """In an array, or in the JSON, which also says how the arrays are packed."""
    if random.random() < 0.4:
        with zipfile.ZipFile(whole) as source, zipfile.ZipFile(damaged, "w") as archive:
            damage_json(document := json.loads(source.read("content.json")), random)
            for name in source.namelist():
                archive.writestr(name, json.dumps(document) if name == "content.json" else source.read(name))
        return
    document, arrays = read_archive(whole)
    document = with_blobs(document, blobs := [])
    if arrays:
        name = random.choice(list(arrays))
        arrays[name] = damage_array(arrays[name], random)
    elif blobs:
        blob = blobs[random.integers(len(blobs))]
        blob.array = damage_array(blob.array, random)
    with damaged.open("wb") as file:
        write_archive(file, document, arrays)


def count_refusals(model, data, folder, rounds):
    random = np.random.default_rng(0)
    refusals = 0
    for _ in range(rounds):
        damage_model(model, folder / "damaged.smrf", random)
        try:
            load_model(folder / "damaged.smrf").model_.predict_file(data, None, NewDataOptions())
        except InputError:
            refusals += 1
    return refusals


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model", sorted(STORED.glob("*/models/*/*.smrf")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
@pytest.mark.parametrize("migrated", [False, True], ids=["format 1", "current"])
def test_model_reader(model, migrated, tmp_path):
    if migrated:
        save_model(load_model(model), tmp_path / "current.smrf")
    whole = tmp_path / "current.smrf" if migrated else model
    assert count_refusals(whole, STORED / f"{model.parent.name}.csv", tmp_path, ROUNDS // 5)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("task", ["regression", "multilabel"])
def test_reader_of_packed_forests(task, tmp_path):
    features, targets = table(task, rows=200, targets=20)
    features.head().to_csv(tmp_path / "rows.csv", index=False)
    save_model(PCTForest(n_estimators=20, random_state=0).fit(features, targets), tmp_path / "whole.smrf")
    trees = read_archive(tmp_path / "whole.smrf")[0]["model"]["members"][0]["predictor"]["trees"]
    assert trees["leaf_values"]["form"] == "members"
    assert count_refusals(tmp_path / "whole.smrf", tmp_path / "rows.csv", tmp_path, ROUNDS // 2)
