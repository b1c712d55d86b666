"""Reading files, and whole commands from a cold process with the kernels already compiled."""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import arff
import pandas as pd

from benchmarks import clus
from benchmarks.measure import THREADS, Case, Process
from smrf_cli import read_table
from smrf_cli.data.catalogue import catalogue, fetch
from smrf_cli.data.formats.opening import open_sheet
from smrf_cli.data.generators.tables import generate_table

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


def fresh_cv(spec):
    shutil.rmtree(FOLDER / "out", ignore_errors=True)
    return smrf("cv", spec, "--out", "out", "--jobs", THREADS)


def read_csv(rows):
    generate_table("regression", rows, 40, 5, 8, 0.5, 0).rows.to_csv(path := FOLDER / "table.csv", index=False)
    return Case("pandas", lambda: read_table(path, targets="y*"), lambda: pd.read_csv(path))


def read_arff(name, layout):
    path = fetch(catalogue()[name].train[0])
    return Case(
        "liac-arff",
        lambda: open_sheet(path),
        lambda: arff.loads(path.read_text(), encode_nominal=True, return_type=layout),
    )


def cv_against_clus(name, trees, features, min_leaf):
    entry = catalogue()[name]
    first, *others = (fetch(file).read_text() for file in entry.train)
    (FOLDER / "train.arff").write_text(first + "".join(text[text.upper().index("@DATA") + 5 :] for text in others))
    sections = {"Data": {"File": "train.arff"}, "Model": {"MinimalWeight": min_leaf}, "Output": {"TrainErrors": "No"}}
    sections["Ensemble"] = {
        "EnsembleMethod": "RForest",
        "Iterations": trees,
        "SelectRandomSubspaces": features,
        "NumberOfThreads": THREADS,
    }
    if entry.test:
        sections["Data"]["TestSet"], sections["Hierarchical"] = fetch(entry.test[0]), clus.hierarchy("DAG")
    else:
        count = len(open_sheet(FOLDER / "train.arff").names)
        sections["Attributes"] = {"Target": f"{count - entry.last_targets + 1}-{count}"}
    model = f"{{kind: random_forest, trees: {trees}, features: {features}, min_leaf: {min_leaf}}}"
    (FOLDER / "spec.yaml").write_text(f"data: {{set: {{public: {name}}}}}\nmodels: {{forest: {model}}}")
    command = clus.command(FOLDER, ["-forest"] if entry.test else ["-xval", "-forest"], **sections)
    return Case("Clus", partial(fresh_cv, "spec.yaml"), partial(run, command))


def against_imports(job, modules):
    return Case(f"importing {modules}", job, partial(run, [sys.executable, "-c", f"import {modules}"]))


def report():
    fresh_cv("saturation_demo")
    return against_imports(partial(smrf, "report", "out"), "pandas, matplotlib.figure")


CASES = {
    "read CSV, 20,000 rows": partial(read_csv, 20_000),
    "read CSV, 200,000 rows": partial(read_csv, 200_000),
    "read dense ARFF, scene": partial(read_arff, "scene", arff.DENSE),
    "read sparse ARFF, bibtex": partial(read_arff, "bibtex", arff.COO),
    "command: --help": partial(against_imports, partial(smrf, "--help"), "click"),
    "command: cv red_above_green_5d": partial(
        against_imports, partial(fresh_cv, "red_above_green_5d"), "numba, sklearn, pandas, matplotlib.figure"
    ),
    "command: report saturation_demo": report,
}
if clus.available():
    CASES["command: cv wq forest"] = partial(cv_against_clus, "wq", 100, 5, 2)
    CASES["command: cv cellcycle_go forest"] = partial(cv_against_clus, "cellcycle_go", 50, 9, 5)
