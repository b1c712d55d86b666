"""`python -m benchmarks.clus_settings FOLDER [WORD...]`: `smrf clus` against Clus, on each settings file below FOLDER.

Both run on copies, with the switches that the file's sections call for. A file without a test set is cross-validated
on folds that both are given. The table has the mean error over the seeds, and the standard error of the difference,
from resampling the tested rows.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner
from tabulate import tabulate

from benchmarks import clus
from smrf_cli.cli.main import main as smrf
from smrf_cli.data.formats.arff.header import parse_header
from smrf_cli.data.formats.text import read_text
from smrf_cli.evaluation.tables import table_metrics, with_ties_predicted
from smrf_cli.experiment.clus.settings_file import SettingsFile
from smrf_cli.experiment.sources import load_datasets
from smrf_cli.experiment.spec_file import load_spec

SEEDS = 5
FOLDS = 10
RESAMPLES = 30
NOISE = 2  # standard errors
SWITCHES = {"ensemble": "-forest", "semisupervised": "-ssl", "rules": "-rules"}
# Present-day Clus refuses older spellings, and crashes on some keys that change no prediction.
RESPELT = {"TREE": "Tree", "SSReduction": "VarianceReduction"}
OBSOLETE = {"Compatibility", "ClassificationTreshold"}
DROPPED = OBSOLETE | {"ReduceMemoryNominalAttrs", "Optimize", "PrintPaths", "FeatureRanking"}
DROPPED_SECTIONS = {"Numeric", "Output"}


class Refused(Exception):
    """By `smrf clus`, with its reason."""


@dataclass
class Outcome:
    """Of one seed."""

    same_roles: bool
    metric: str
    ours: float
    theirs: float
    standard_error: float


def switch_sets(settings):
    """A plain tree, and whatever else the file has a section for."""
    sections = {section for section, _ in settings.given}
    called_for = [switch for section, switch in SWITCHES.items() if section in sections]
    return [[], called_for] if called_for else [[]]


def run_ours(path, switches, *options):
    result = CliRunner().invoke(smrf, ["clus", *switches, str(path), "--out", str(path.parent / "ours"), *options])
    if result.exit_code == 2:
        raise Refused(result.stderr.strip().replace(f"{path.parent}/", "").removeprefix("Error: "))
    if result.exit_code:
        raise RuntimeError(result.output) from result.exception
    return load_spec(path.parent / "ours/spec.yaml")


def run_clus(path, switches):
    """The settings that it reports, and its last model's predictions for the tested rows."""
    sections = {"Data": {"File": f"{path.stem}.arff"}, "Output": {"WritePredictions": "[Test]"}}
    for each in SettingsFile.read(path).given.values():
        if each.key not in DROPPED and each.section not in DROPPED_SECTIONS:
            sections.setdefault(each.section, {})[each.key] = RESPELT.get(each.text, each.text)
    subprocess.run(clus.command(path.parent, switches, **sections), cwd=path.parent, check=True, capture_output=True)
    report = (path.parent / "run.out").read_text()
    header, _, rows = (path.parent / "run.test.pred.arff").read_text().partition("@DATA")
    columns = [line.split(None, 1)[1].rsplit(None, 1)[0].strip() for line in re.findall("(?m)^@ATTRIBUTE.*", header)]
    cells = [re.sub('"[^"]*"', "", row).split(",") for row in rows.splitlines() if row.strip() and row[0] not in "%!"]
    prefix = [name.partition("-p-")[0] for name in columns if "-p-" in name][-1] + "-p-"
    predicted = pd.DataFrame(cells, columns=columns).filter(like=prefix)
    return report, predicted.rename(columns=lambda name: name.removeprefix(prefix))


def has_same_roles(report, file, dataset, semi_supervised):
    (source,) = file.spec.data.values()
    header = parse_header(file.path, read_text(file.locate(source.path[0])).split("\n"))
    names = [each.name for each in header.attributes]

    def theirs(role):
        ranges = re.findall(r"(\d+)-?(\d*)", re.search(rf"(?m)^{role} = (.*)", report)[1])
        return {name for first, last in ranges for name in names[int(first) - 1 : int(last or first)]}

    table = dataset.table
    features = set(table.features.names)
    targets = set(source.targets if table.targets.schema.hierarchy else table.targets.schema.names)
    clustered = set(table.clustered.schema.names) if table.clustered is not None else targets
    if semi_supervised:
        clustered = clustered | features
    return (targets, features, clustered) == (theirs("Target"), theirs("Descriptive"), theirs("Clustering"))


def as_scores(predicted, schema):
    """Both sides write a nominal target's likeliest level."""
    columns = [
        np.equal.outer(predicted[name].to_numpy(str), schema.levels[name])
        if name in schema.levels
        else predicted[[name]].to_numpy(float)
        for name in schema.columns
    ]
    return np.hstack(columns).astype(float)


def compare(original, switches, seed, folder):
    path = Path(shutil.copytree(original.parent, folder / "copy", copy_function=shutil.copyfile), original.name)
    path.parent.chmod(0o700)
    text = f"{read_text(path)}\n[General]\nRandomSeed = {seed}\n"
    path.write_text(text)
    (dataset,) = load_datasets(run_ours(path, switches, "--spec-only")).values()
    tested = np.arange(dataset.training_size, len(dataset))
    if not len(tested):
        folds = np.array_split(np.random.default_rng(seed).permutation(len(dataset)), min(FOLDS, len(dataset)))
        tested = np.concatenate([np.sort(fold) for fold in folds])  # the order in which Clus predicts them
        (path.parent / "folds.txt").write_text("".join(" ".join(map(str, np.sort(fold))) + "\n" for fold in folds))
        path.write_text(f"{text}[Data]\nXVal = folds.txt\n")
        switches = ["-xval", *switches]
    file = run_ours(path, switches, "--jobs", "1")
    if "-rules" in switches:
        return None
    report, their_predictions = run_clus(path, switches)

    assert len(their_predictions) == len(tested)
    truth = dataset.table.targets.take(tested)
    written = pd.read_csv(next(file.path.parent.glob("predictions/*/*.csv")), dtype=str)
    # Held-out predictions are in the data's order. A leading quote keeps spreadsheets from reading +1 as a formula.
    written = written.iloc[tested - tested.min()].replace("^'", "", regex=True)
    ours, theirs = (as_scores(each, truth.schema) for each in (written, their_predictions))
    (source,) = file.spec.data.values()
    if source.ties_predicted:  # as `smrf cv` scores them
        ours = with_ties_predicted(ours, truth.schema)
    metric = "pooled_auprc" if truth.schema.hierarchy else "rrmse" if truth.schema.numeric_count else "accuracy"

    def error(scores, rows):
        value = table_metrics(truth.take(rows), scores[rows]).overall[metric]
        return value if metric == "rrmse" else 1 - value

    every = np.arange(len(tested))
    resamples = np.random.default_rng(seed).choice(every, (RESAMPLES, len(every)))
    return Outcome(
        same_roles=has_same_roles(report, file, dataset, "-ssl" in switches),
        metric=metric if metric == "rrmse" else f"1 - {metric}",
        ours=error(ours, every),
        theirs=error(theirs, every),
        standard_error=np.nanstd([error(ours, rows) - error(theirs, rows) for rows in resamples]),
    )


def summary(path, switches):
    outcomes = []
    for seed in range(SEEDS):
        with tempfile.TemporaryDirectory() as folder:
            try:
                outcome = compare(path, switches, seed, Path(folder).resolve())
            except Refused as refusal:
                return {"Verdict": f"refused: {refusal}"}
            except subprocess.CalledProcessError:
                return {"Verdict": "runs; Clus crashes"}
        if outcome is None:
            return {"Verdict": "runs"}
        outcomes.append(outcome)
    means = pd.DataFrame(outcomes).mean(numeric_only=True)
    excess = means.ours - means.theirs
    noise = NOISE * means.standard_error + 1e-6  # Clus rounds what it writes
    return {
        "Roles": "equal" if means.same_roles == 1 else "DIFFER",
        "Error": outcomes[0].metric,
        "smrf": f"{means.ours:.3f}",
        "Clus": f"{means.theirs:.3f}",
        "SE": f"{means.standard_error:.3f}",
        "Verdict": "HIGHER" if excess > noise else "lower" if excess < -noise else "within noise",
    }


def main():
    if len(sys.argv) < 2 or not clus.available():
        sys.exit(f"{__doc__}\nIt needs Java, and CLUS_JAR set to the jar that `make clus` installs.")
    folder, *words = sys.argv[1:]
    warnings.simplefilter("ignore")
    rows = []
    for path in sorted(Path(folder).rglob("*.s")):
        for switches in switch_sets(SettingsFile.read(path)):
            name = " ".join([path.stem, *switches])
            if not words or any(word in name for word in words):
                rows.append({"Settings": name, **summary(path, switches)})
                print(*rows[-1].values(), file=sys.stderr, flush=True)
    print(tabulate(rows, "keys", "pipe", disable_numparse=True))


if __name__ == "__main__":
    main()
