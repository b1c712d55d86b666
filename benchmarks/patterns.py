"""`python -m benchmarks.patterns FOLDER`: what one fit costs on the data of studies/, each in a process of its own."""

import shutil
import time
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd
import yaml
from sklearn.pipeline import make_pipeline
from tabulate import tabulate

from benchmarks.commands import FOLDER, smrf
from benchmarks.crowds import tissue
from benchmarks.fields import STUDIES
from benchmarks.growth import tenfold
from benchmarks.measure import THREADS
from smrf_cli import PatternTransformer, RuleClassifier, SMRFForestClassifier

LINKED_GRAPHS = 200
RING_CLOSURES = 0.1  # links an object, besides those of a tree


def linked(objects, seed):
    """Branched chains with a few rings. The label is noise, so no search ends early."""
    random = np.random.default_rng(seed)
    graphs = []
    for _ in range(LINKED_GRAPHS):
        later = np.arange(1, objects)
        closing = later[(random.random(objects - 1) < RING_CLOSURES) & (later > 5)]
        sources = np.concatenate([later, closing])
        targets = np.concatenate([np.maximum(later - random.choice([1, 1, 2], objects - 1), 0), closing - 5])
        kinds = random.choice(list("CNOS"), objects, p=[0.7, 0.15, 0.1, 0.05])
        graphs.append((pd.DataFrame({"element": kinds}), pd.DataFrame({"source": sources, "target": targets})))
    return graphs, np.arange(LINKED_GRAPHS) % 2


def fit_forest(data):
    return SMRFForestClassifier(n_jobs=THREADS, random_state=0).fit(*data)


def fit_rules(data):
    steps = PatternTransformer(n_jobs=THREADS, random_state=0), RuleClassifier(n_jobs=THREADS, random_state=0)
    return make_pipeline(*steps).fit(*data)


CASES = {
    f"growth in objects, {kind}, {name} of {size}": partial(tenfold, fit, partial(data_of, seed=0), size)
    for kind, fit in [("smrf_forest", fit_forest), ("rules", fit_rules)]
    for name, data_of, size in [("crowds", tissue, 50), ("crowds", tissue, 500), ("linked graphs", linked, 30)]
}


def train(source, model):
    """The whole command: starting, reading, fitting, calibrating and saving."""
    spec = FOLDER / "spec.yaml"
    spec.write_text(yaml.safe_dump({"data": {"data": source}, "models": {"model": model}}))
    shutil.rmtree(FOLDER / "out", ignore_errors=True)
    started = time.perf_counter()
    finished = smrf("train", spec, "--out", "out", "--jobs", THREADS)
    return {"Seconds": time.perf_counter() - started, "Peak MB": finished.megabytes}


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
def main(folder):
    """FOLDER holds the files that the specs name. Run it twice, since the first run may compile."""
    rows = []
    for path in sorted(STUDIES.glob("*.yaml")):
        spec = yaml.safe_load(path.read_text())
        for name, source in spec["data"].items():
            located = source | {"path": str(folder / source["path"])}
            rows += [{"Data": name, "Model": each["kind"], **train(located, each)} for each in spec["models"].values()]
    click.echo(tabulate(rows, "keys", "pipe", floatfmt=("", "", ".1f", ".0f")))


if __name__ == "__main__":
    main()
