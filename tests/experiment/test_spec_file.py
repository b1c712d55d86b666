import pytest

from smrf_cli import InputError
from smrf_cli.experiment.spec_file import load_spec
from tests.helpers import ROOT

SPEC = "data:\n  scenes: {path: scenes.csv}\nmodels:\n  tree:\n    kind: smrf_tree\n"


def load(tmp_path, text, *overrides):
    (tmp_path / "spec.yaml").write_text(text)
    return load_spec(tmp_path / "spec.yaml", overrides).spec


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda path: path.stem)
def test_shipped_specs_are_valid(path):
    assert load_spec(path).spec.models


def test_values_stay_as_typed(tmp_path):
    spec = load(tmp_path, SPEC + "    alpha: 1e-3\n", "data.scenes.ignore=[NO, 01.10, 010]", "evaluation.folds=3")
    assert spec.data["scenes"].ignore == ["NO", "01.10", "010"]
    assert (spec.models["tree"].alpha, spec.evaluation.folds) == (0.001, 3)


def test_merged_keys_may_be_overridden(tmp_path):
    spec = load(tmp_path, SPEC + "  a: &a {kind: smrf_tree, restarts: 2, sigmas: 3}\n  b: {<<: *a, restarts: 5}\n")
    assert (spec.models["b"].restarts, spec.models["b"].sigmas) == (5, 3)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SPEC + "    lerner: paper\n", "line 6: models.tree.lerner: unknown key. Did you mean 'learner'"),
        (SPEC + "    kind: smrf_tree\n", "line 6: the duplicate key 'kind'"),
        (SPEC + "evaluation: {folds: many}\n", "line 6: evaluation.folds: 'many' will not do. Give a whole number"),
        (SPEC + "evaluation: {folds: 1}\n", "greater than or equal to 2"),
        (SPEC + "evaluation: 10\n", "line 6: evaluation: '10' will not do. Give keys and values"),
        (SPEC + "    learner: best\n", "Give 'default' or 'paper'"),
        (SPEC.replace("smrf_tree", "smrf-tree"), "line 5.*Did you mean 'smrf_tree'"),
        (SPEC.replace("kind: smrf_tree", "learner: paper"), "'kind' is missing"),
        (SPEC.replace("path: scenes.csv", "label: y"), "line 2: data.scenes: give exactly one"),
        (SPEC.replace("tree:", "../tree:"), "cannot name a file"),
        (SPEC.replace("}", ""), "line 3: this is not valid YAML"),
        ("", "not a spec"),
        ("a: &a [*a]", "limit"),
        (BOMB, "limit"),
        ("a: " + "[" * 5000, "nest"),
    ],
    ids=lambda value: value[-25:],
)
def test_bad_specs(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


def test_a_bad_override_is_named(tmp_path):
    with pytest.raises(InputError, match=r"--set evaluation.fold=3.*Did you mean 'folds'"):
        load(tmp_path, SPEC, "evaluation.fold=3")


@pytest.mark.parametrize("override", ["models.tre.restarts=2", "models.tre.restarts=", "models.tre="])
def test_an_override_of_an_absent_model_is_refused(tmp_path, override):
    with pytest.raises(InputError, match="no model 'tre'. Did you mean 'tree'.*models.tre.kind="):
        load(tmp_path, SPEC, override)


def test_overrides_add_and_remove_models(tmp_path):
    overrides = "models.a.kind=smrf_tree", "models.a.restarts=2", "models.b={kind: smrf_forest}", "models.tree="
    models = load(tmp_path, SPEC, *overrides).models
    assert (list(models), models["a"].restarts) == (["a", "b"], 2)
