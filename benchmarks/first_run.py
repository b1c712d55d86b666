"""A command with an empty cache of kernels, against itself with a full one. They differ by the wait for compiling."""

import os
import shutil
import tempfile
from functools import partial
from unittest.mock import patch

from benchmarks.commands import FOLDER, SITES, fresh_cv, smrf
from benchmarks.measure import Case


def cv_with_cache(spec, cache):
    with patch.dict(os.environ, NUMBA_CACHE_DIR=str(cache)):
        return fresh_cv(spec)


def first_cv(spec):
    with tempfile.TemporaryDirectory() as cache:
        return cv_with_cache(spec, cache)


def against_later_runs(spec):
    return Case("itself, already compiled", partial(first_cv, spec), partial(cv_with_cache, spec, FOLDER / "kernels"))


def sites(kind=None):
    """The spec that `smrf init` writes for the sample, or one model on the same table."""
    shutil.copy(SITES, FOLDER)
    spec = FOLDER / "first.yaml"
    spec.unlink(missing_ok=True)
    if kind:
        spec.write_text(f"data: {{sites: {{path: sites.csv, targets: 'y*'}}}}\nmodels: {{model: {{kind: {kind}}}}}")
    else:
        smrf("init", "sites.csv", "--targets", "y*", "--out", spec)
    return against_later_runs(spec)


CASES = {
    "first run: cv sites, init's spec": sites,
    "first run: cv sites, random_forest": partial(sites, "random_forest"),
    "first run: cv red_above_green_5d": partial(against_later_runs, "red_above_green_5d"),
}
