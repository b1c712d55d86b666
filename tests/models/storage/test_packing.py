"""Model files are small, and lose no bit."""

import pickle
import re
import zipfile

import numpy as np
import pandas as pd
import pytest

from smrf_cli import AutoForest, InputError, PCTForest, load_model, save_model
from smrf_cli.engine.distinct.tables import tabulate
from smrf_cli.models.storage import archive
from smrf_cli.models.storage.archive import Blob, read_archive, write_archive
from smrf_cli.models.storage.forests import StoredForest
from smrf_cli.models.storage.packed import Packed
from smrf_cli.models.storage.packing import pack
from smrf_cli.models.storage.rows import averaged_bytes
from tests.helpers import table

RANDOM = np.random.default_rng(0)
ARRAYS = {
    "flags": RANDOM.random(9000) < 0.1,
    "bytes": RANDOM.integers(1, 256, 9000).astype(np.uint8),
    "negative": RANDOM.integers(-70_000, 5, 9000).astype(np.int32),
    "extremes": np.tile([np.iinfo(np.int64).min, -1, np.iinfo(np.int64).max], 900),
    "constant": np.full(9000, 7, np.uint32),
    "recurring": RANDOM.choice([0.0, -0.0, np.nan, np.inf, 0.1], (3000, 3)),
    "strided": RANDOM.integers(9, size=(3000, 4)).astype(np.float32)[:, 1::2],
    "distinct": RANDOM.random(70_000),
    "empty": np.zeros((5, 0)),
}


def written(array, path):
    with path.open("wb") as file:
        write_archive(file, {"array": Blob(array)}, {}, pack)
    return path


@pytest.mark.parametrize("name", ARRAYS)
def test_an_array_comes_back_bit_for_bit(name, tmp_path):
    array = ARRAYS[name]
    read = read_archive(written(array, tmp_path / "file"))[0]["array"]
    assert (read.dtype, read.shape, read.tobytes()) == (array.dtype, array.shape, array.tobytes())


@pytest.mark.parametrize("distinct", [1, 300, 20_000])
def test_the_table_agrees_with_pandas(distinct):
    numbers = np.random.default_rng(0).integers(distinct, size=100_000) / 4
    places, values = pd.factorize(numbers)
    tabulated = tabulate(numbers, 30_000)
    np.testing.assert_array_equal(tabulated.table, values)
    np.testing.assert_array_equal(tabulated.places, places)
    assert tabulate(numbers, len(values) - 1) is None


def test_a_small_file_cannot_ask_for_much_memory(tmp_path, monkeypatch):
    path = written(np.zeros(10**6, np.int64), tmp_path / "file")
    monkeypatch.setattr(archive, "HARMLESS_BYTES", 10**5)
    with pytest.raises(ValueError, match="size limit"):
        read_archive(path)


def test_what_was_written_opens_however_well_it_packs(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "HARMLESS_BYTES", 10**5)
    assert len(read_archive(written(np.zeros(10**6, np.int64), tmp_path / "file"))[0]["array"]) == 10**6


def test_a_shape_holds_only_whole_numbers():
    with pytest.raises(TypeError):
        _ = Packed(b"", "<f8", ["x", 3]).size


def content(forest):
    """Without where its categories' codes lie, since loading closes the gaps that pruning left among them."""
    nodes = forest.structure.nodes.copy()
    nodes["threshold"][nodes["nominal"]] = 0
    return [each.tobytes() for each in (*(nodes[name] for name in nodes.dtype.names), *forest.leaves, forest.sizes)]


def fitted(case):
    task = case if case in ("multilabel", "hierarchy", "classification") else "regression"
    features, targets = table(task, rows=500, targets=1 if case in ("one", "classification") else 20)
    random = np.random.default_rng(0)
    weights = None
    if case == "gaps":
        targets = np.where(random.random(targets.numbers.shape) < 0.2, np.nan, targets.numbers)
        features = features.mask(random.random(features.shape) < 0.1).assign(soil=random.choice([*"abcd"], 500))
    if case == "weights":
        weights = 3 * random.random(500) * (random.random(500) < 0.8)
    return PCTForest(n_estimators=30, random_state=0).fit(features, targets, sample_weight=weights), features


@pytest.mark.parametrize(
    ("case", "form"),
    [
        ("one", "rows"),
        ("classification", "rows"),
        ("regression", "members"),
        ("gaps", "members"),
        ("weights", "members"),
        ("multilabel", "members"),
        ("hierarchy", None),
    ],
)
def test_a_forest_comes_back_bit_for_bit_from_a_small_file(case, form, tmp_path):
    model, features = fitted(case)
    save_model(model, path := tmp_path / "forest.smrf")
    loaded = load_model(path)
    assert content(loaded.members_[0].predictor.trees) == content(model.members_[0].predictor.trees)
    np.testing.assert_array_equal(loaded.scores(features), model.scores(features))
    assert 2.5 * path.stat().st_size < len(pickle.dumps(loaded))
    if form:
        assert read_archive(path)[0]["model"]["members"][0]["predictor"]["trees"]["leaf_values"]["form"] == form


def test_a_blend_comes_back_bit_for_bit(tmp_path):
    features, targets = table(rows=150)
    model = AutoForest(n_estimators=16, random_state=0).fit(features, targets)
    save_model(model, tmp_path / "auto.smrf")
    before, after = (each.members_[0].predictor.blend.forest for each in (model, load_model(tmp_path / "auto.smrf")))
    assert content(before) == content(after)


def test_a_changed_byte_is_noticed(tmp_path):
    save_model(fitted("regression")[0], path := tmp_path / "forest.smrf")
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        load_model(path)


@pytest.mark.parametrize("case", ["regression", "multilabel"])
def test_leaves_that_are_worked_out_count_towards_the_limit(case, tmp_path, monkeypatch):
    model, _ = fitted(case)
    save_model(model, path := tmp_path / "forest.smrf")
    leaves = model.members_[0].predictor.trees.leaves
    leaf_bytes = leaves.dense.nbytes + leaves.columns.nbytes + leaves.values.nbytes
    assert averaged_bytes(read_archive(path)[0]) == leaf_bytes

    with zipfile.ZipFile(path) as whole, zipfile.ZipFile(greedy := tmp_path / "greedy.smrf", "w") as changed:
        changed.writestr("arrays.bin", whole.read("arrays.bin"))
        text = re.sub(rb'"label_cells": \d+', b'"label_cells": 1000000000', whole.read("content.json"))
        changed.writestr("content.json", text)
    with pytest.raises(InputError, match="size limit"):
        load_model(greedy)

    monkeypatch.setattr(archive, "MOST_INFLATION", 2)
    monkeypatch.setattr(archive, "HARMLESS_BYTES", 0)
    save_model(model, path)
    assert path.stat().st_size > leaf_bytes
    load_model(path)


def test_tests_may_not_share_their_children():
    stored = StoredForest.of(fitted("one")[0].members_[0].predictor.trees)
    stored.child_step[:] = 1
    with pytest.raises(ValueError, match="two parents"):
        stored.restore()
