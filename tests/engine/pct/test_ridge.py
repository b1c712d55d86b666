"""The ridge regressions against refitting."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

from smrf_cli.engine.pct import ridge

GROUPINGS = {
    "rows": None,
    "each its own": np.arange(60),
    "two": np.arange(60) % 2,
    "three": np.arange(60) % 3,
    "unequal": np.maximum(np.arange(60) - 50, 0),
}


def sample_of(groups):
    random = np.random.default_rng(0)
    inputs, weights = random.normal(size=(60, 4)), random.lognormal(size=60)
    targets = np.sin(inputs[:, :2]) + 0.3 * random.normal(size=(60, 2))
    centred = (each - np.average(each, axis=0, weights=weights) for each in (inputs, targets))
    return ridge.Sample(*centred, weights / weights.mean(), groups)


def refitted(model, sample):
    groups = np.arange(60) if sample.groups is None else sample.groups
    predicted = np.empty_like(sample.targets)
    for group in set(groups):
        held = groups == group
        model.fit(sample.inputs[~held], sample.targets[~held], sample.weights[~held])
        predicted[held] = model.predict(sample.inputs[held])
    return predicted


def error_of(predicted, sample):
    return sample.weights @ ((predicted - sample.targets) ** 2).sum(axis=1)


@pytest.mark.parametrize("grouping", GROUPINGS)
def test_linear_ridge_equals_the_best_of_refitting_without_each_group(grouping):
    sample = sample_of(GROUPINGS[grouping])
    unit = 2 * np.average(sample.inputs**2, axis=0, weights=sample.weights).sum()
    options = [refitted(Ridge(penalty * unit), sample) for penalty in ridge.PENALTIES]
    best = min(options, key=lambda each: error_of(each, sample))
    np.testing.assert_allclose(ridge.linear_ridge(sample).left_out, best, atol=1e-6)


@pytest.mark.parametrize("grouping", GROUPINGS)
def test_kernel_ridge_equals_the_best_of_refitting_without_each_group(grouping, monkeypatch):
    monkeypatch.setattr(ridge, "KERNELS", [(0.5, 1), (5, 1)])
    monkeypatch.setattr(ridge, "PENALTIES", np.array([0.01, 0.3, 10]))
    sample = sample_of(GROUPINGS[grouping])
    mean = 2 * sample.inputs.var(axis=0).sum()
    options = [
        refitted(KernelRidge(penalty, kernel="rbf", gamma=rate / mean), sample)
        for rate, _ in ridge.KERNELS
        for penalty in ridge.PENALTIES
    ]
    best = min(options, key=lambda each: error_of(each, sample))
    np.testing.assert_allclose(ridge.kernel_ridge(sample)[1].left_out, best, atol=1e-6)


FRESH_PROCESS = """
import sys
from threadpoolctl import threadpool_info
from smrf_cli.engine.auto import learning
from smrf_cli.engine.pct import importance, medoids, pruning
from smrf_cli.engine.pct.beam import search
from smrf_cli.engine.threads import serial_algebra

assert not {"sklearn", "scipy.stats", "scipy.spatial"} & set(sys.modules)
with serial_algebra():
    from scipy.linalg import lapack
    assert {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"} <= {1}
"""


def test_the_libraries_that_load_late_still_keep_to_one_thread(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    subprocess.run([sys.executable, "-c", FRESH_PROCESS], check=True)
