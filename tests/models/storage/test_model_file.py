import json
import zipfile

import numpy as np
import pytest

from smrf_cli import InputError, SMRFTreeClassifier, load_model, save_model
from tests.helpers import scenes


@pytest.fixture
def saved(tmp_path):
    graphs, labels = scenes()
    model = SMRFTreeClassifier(random_state=0).fit(graphs, np.where(labels, "yes", "no"))
    save_model(model, tmp_path / "tree.smrf")
    return model, graphs, tmp_path / "tree.smrf"


def edit(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["content.json"])
    change(document)
    members["content.json"] = json.dumps(document)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def first_question(document):
    return document["model"]["trees"]["1"]["alternatives"][0]["questions"][0]


def test_round_trip(saved):
    model, graphs, path = saved
    edit(path, lambda document: None)  # so the tests below fail by their edits alone
    loaded = load_model(path)
    np.testing.assert_array_equal(loaded.predict_proba(graphs), model.predict_proba(graphs))
    assert loaded.predict(graphs).tolist() == model.predict(graphs).tolist()
    assert str(loaded) == str(model)


def test_newer_format(saved):
    edit(saved[2], lambda document: document.update(format=99))
    with pytest.raises(InputError, match="Upgrade smrf"):
        load_model(saved[2])


@pytest.mark.parametrize("damage", [{"variables": [99]}, {"parameters": [1.0]}, {"attribute": "mass"}])
def test_damage_never_reaches_a_kernel(saved, damage):
    edit(saved[2], lambda document: first_question(document)["pattern"]["own"][0].update(damage))
    with pytest.raises(InputError, match="damaged"):
        load_model(saved[2])


@pytest.mark.parametrize("damage", [{"least": 0.5}, {"negated": "false"}, {"rival": {"own": []}}])
def test_a_damaged_question_is_refused(saved, damage):
    edit(saved[2], lambda document: first_question(document).update(damage))
    with pytest.raises(InputError, match="damaged"):
        load_model(saved[2])


def test_truncated_file(saved):
    saved[2].write_bytes(saved[2].read_bytes()[:200])
    with pytest.raises(InputError, match="damaged"):
        load_model(saved[2])
