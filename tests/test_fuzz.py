"""Damaged input is read or refused with an InputError: never another exception, and never a crash."""

import io
import json
import os
import zipfile
from contextlib import suppress

import numpy as np
import pytest

from smrf_cli import InputError, load_model, read_graphs, read_table, save_model
from smrf_cli.data.options import NewDataOptions
from smrf_cli.experiment.spec_file import load_spec
from tests.helpers import ROOT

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


def damage_array(content, random):
    array = np.load(io.BytesIO(content))
    if array.size and random.random() < 0.7:
        array.flat[random.integers(array.size)] = np.array(random.choice([-2, 0, 1, 3, 10**6])).astype(array.dtype)
    else:
        array = [array[1:], array.astype(np.int8), array[None], array[:0]][random.integers(4)]
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model", sorted(STORED.glob("*/models/*/*.smrf")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
@pytest.mark.parametrize("migrated", [False, True], ids=["format 1", "current"])
def test_model_reader(model, migrated, tmp_path):
    if migrated:
        save_model(load_model(model), tmp_path / "current.smrf")
    with zipfile.ZipFile(tmp_path / "current.smrf" if migrated else model) as archive:
        whole = {name: archive.read(name) for name in archive.namelist()}
    random, refusals = np.random.default_rng(0), 0
    for _ in range(ROUNDS // 5):
        members, name = dict(whole), random.choice(list(whole)) if random.random() < 0.6 else "content.json"
        if name == "content.json":
            damage_json(document := json.loads(whole[name]), random)
            members[name] = json.dumps(document)
        else:
            members[name] = damage_array(whole[name], random)
        with zipfile.ZipFile(tmp_path / "damaged.smrf", "w") as archive:
            for each, content in members.items():
                archive.writestr(each, content)
        refusals += 1
        with suppress(InputError):
            loaded = load_model(tmp_path / "damaged.smrf").model_
            loaded.predict_file(STORED / f"{model.parent.name}.csv", None, NewDataOptions())
            refusals -= 1
    assert refusals
