"""Reading files, and whole commands from a cold process with the kernels already compiled."""

import shutil
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import arff
import numpy as np
import pandas as pd
import yaml

from benchmarks import clus
from benchmarks.forests import FITS
from benchmarks.measure import THREADS, Case, Process
from smrf_cli import read_table
from smrf_cli.data.catalogue import catalogue, fetch
from smrf_cli.data.formats.opening import open_sheet
from smrf_cli.data.generators.tables import generate_table
from smrf_cli.data.typing.identifiers import LeftOutWarning

SITES = Path(__file__).parent.parent / "datasets/samples/sites.csv"
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
# A child's peak starts from its parent's size, so a small process in between starts it and reports.
LAUNCHER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
)


def run(command):
    return Process(float(subprocess.check_output([sys.executable, "-c", LAUNCHER, *map(str, command)], cwd=FOLDER)))


def smrf(*arguments):
    return run([sys.executable, "-m", "smrf_cli", *arguments])


def afresh(*arguments):
    """A command that runs a spec, into an empty `out`."""
    shutil.rmtree(FOLDER / "out", ignore_errors=True)
    return smrf(*arguments, "--out", "out", "--jobs", THREADS)


def fresh_cv(spec):
    return afresh("cv", spec)


def read_csv(rows, features=40, targets=8, mixed=False):
    """A mixed table also has a key, a date, a category and gaps."""
    table = generate_table("regression", rows, features, 5, targets, 0.5, 0).rows
    if mixed:
        random = np.random.default_rng(0)
        table["signal_1"] = table["signal_1"].mask(random.random(rows) < 0.1)
        table["soil"] = random.choice(["clay", "loam", "sand", "peat"], rows)
        table["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 2000, rows), "D")
        table.insert(0, "plot", [f"p{row}" for row in range(rows)])
    return against_pandas(table)


def read_categories(rows, **peers_options):
    words = np.random.default_rng(0).choice(["clay", "loam", "sand"], (rows, 6))
    return against_pandas(pd.DataFrame(words, columns=[*"abcde", "y"]), **peers_options)


def against_pandas(table, **peers_options):
    path = FOLDER / "table.csv"
    table.to_csv(path, index=False, na_rep="NA")

    def ours():
        with warnings.catch_warnings(action="ignore", category=LeftOutWarning):
            return read_table(path, targets="y*")

    return Case("pandas", ours, lambda: pd.read_csv(path, **peers_options))


def read_arff(name, layout):
    path = fetch(catalogue()[name].train[0])
    return Case(
        "liac-arff",
        lambda: open_sheet(path),
        lambda: arff.loads(path.read_text(), encode_nominal=True, return_type=layout),
    )


def arff_rows(text):
    return text[text.upper().index("@DATA") + len("@DATA") :]


def forest_spec(settings):
    return {
        "kind": "random_forest",
        "trees": settings.trees,
        "features": settings.features,
        "min_leaf": settings.min_leaf,
    }


def cv_against_clus(name, by_settings_file=False):
    """Our side runs a spec of the same settings, or else Clus's own file."""
    settings = FITS[name]
    entry = catalogue()[name]
    first, *others = (fetch(file).read_text() for file in entry.train)
    (FOLDER / "train.arff").write_text(first + "".join(map(arff_rows, others)))
    sections = {
        "Data": {"File": "train.arff"},
        "Model": {"MinimalWeight": settings.min_leaf},
        "Output": {"TrainErrors": "No"},
    }
    sections["Ensemble"] = {
        "EnsembleMethod": "RForest",
        "Iterations": settings.trees,
        "SelectRandomSubspaces": settings.features,
        "NumberOfThreads": THREADS,
    }
    if entry.test:
        sections["Data"]["TestSet"] = fetch(entry.test[0])
        sections["Hierarchical"] = clus.hierarchy("DAG")
    else:
        count = len(open_sheet(FOLDER / "train.arff").names)
        sections["Attributes"] = {"Target": f"{count - entry.last_targets + 1}-{count}"}
    spec = {"data": {"set": {"public": name}}, "models": {"forest": forest_spec(settings)}}
    (FOLDER / "spec.yaml").write_text(yaml.safe_dump(spec))
    switches = ["-forest"] if entry.test else ["-xval", "-forest"]
    command = clus.command(FOLDER, switches, **sections)
    ours = partial(afresh, "clus", "run.s", *switches) if by_settings_file else partial(fresh_cv, "spec.yaml")
    return Case("Clus", ours, partial(run, command))


def against_imports(job, modules):
    return Case(f"importing {modules}", job, partial(run, [sys.executable, "-c", f"import {modules}"]))


def predict():
    """A default random forest, on the sample's 300 rows."""
    shutil.copy(SITES, FOLDER)
    spec = "data: {sites: {path: sites.csv, targets: 'y*'}}\nmodels: {forest: {kind: random_forest}}"
    (FOLDER / "sites.yaml").write_text(spec)
    smrf("train", "sites.yaml", "--out", "trained", "--jobs", THREADS)
    arguments = ["trained/models/sites/forest.smrf", "sites.csv", "--out", "predictions.csv", "--jobs", THREADS]
    return against_imports(partial(smrf, "predict", *arguments), "pandas, numba")


def report():
    fresh_cv("saturation_demo")
    return against_imports(partial(smrf, "report", "out"), "pandas, matplotlib.figure")


CASES = {
    "read CSV, 20,000 rows": partial(read_csv, 20_000),
    "read CSV, 200,000 rows": partial(read_csv, 200_000),
    "read CSV, 2 million rows": partial(read_csv, 2_000_000, 10, 2),
    "read CSV, 2 million mixed rows": partial(read_csv, 2_000_000, 10, 2, mixed=True),
    "read CSV, 2 million rows of words": partial(read_categories, 2_000_000),
    "read CSV, 2 million rows of words, both as categories": partial(read_categories, 2_000_000, dtype="category"),
    "read CSV, 5,000 columns": partial(read_csv, 300, 5000),
    "read dense ARFF, scene": partial(read_arff, "scene", arff.DENSE),
    "read sparse ARFF, bibtex": partial(read_arff, "bibtex", arff.COO),
    "command: --help": partial(against_imports, partial(smrf, "--help"), "click"),
    "command: cv red_above_green_5d": partial(
        against_imports, partial(fresh_cv, "red_above_green_5d"), "numba, sklearn, pandas, matplotlib.figure"
    ),
    "command: predict 300 rows": predict,
    "command: report saturation_demo": report,
}
if clus.available():
    CASES["command: cv wq forest"] = partial(cv_against_clus, "wq")
    CASES["command: clus wq forest"] = partial(cv_against_clus, "wq", by_settings_file=True)
    CASES["command: cv cellcycle_go forest"] = partial(cv_against_clus, "cellcycle_go")
