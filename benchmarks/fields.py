"""`python -m benchmarks.fields FOLDER STUDY...`: the specs of studies/, each beside its field's usual model."""

import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import pandas as pd
import yaml
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from tabulate import tabulate

from benchmarks.measure import THREADS

STUDIES = Path(__file__).parent / "studies"
TREES = 500  # as smrf_forest has
PENALTIES = np.logspace(-2, 3, 11)


def forest(is_numeric):
    kind = RandomForestRegressor if is_numeric else RandomForestClassifier
    return kind(TREES, n_jobs=THREADS, random_state=0)


def morgan_counts(smiles):
    """Of radius 2, in 2,048 places."""
    from rdkit import Chem
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

    generator = GetMorganGenerator(radius=2, fpSize=2048)
    return np.array([generator.GetCountFingerprintAsNumPy(Chem.MolFromSmiles(each)) for each in smiles], float)


def fingerprint_peers(path, held_out, is_numeric):
    counts = morgan_counts(held_out["smiles"])
    return counts, {"Morgan, forest": forest(is_numeric), "Morgan, ridge": RidgeCV(PENALTIES)}


def share_peers(path, held_out, is_numeric):
    cells = pd.read_csv(path)
    shares = pd.crosstab(cells["imageID"], cells["cellType"], normalize="index")
    return shares.loc[held_out["graph"]], {"shares of cell types, forest": forest(is_numeric)}


def distance_peers(path, held_out, is_numeric):
    """The pair's distances over time, and the difference of their velocities."""
    rows = {}
    for name, pair in pd.read_csv(path).groupby("graph"):
        one, other = (track.set_index("time")[["x", "y"]] for _, track in pair.groupby("object"))
        offsets = (one - other).dropna()
        distances = np.linalg.norm(offsets, axis=1)
        drift = np.linalg.norm(np.diff(offsets, axis=0), axis=1).mean()
        rows[name] = [distances.mean(), distances.max(), distances.min(), distances.std(), drift]
    return np.array([rows[name] for name in held_out["graph"]]), {"distances, forest": forest(is_numeric)}


PEERS = {"molecules": fingerprint_peers, "tissue": share_peers, "tracks": distance_peers}


def class_scores(truth, scores, folds):
    """Means over the folds, as `smrf cv` gives them for graphs."""
    classes = np.unique(truth)
    wanted = [1] if len(classes) == 2 else range(len(classes))
    tests = [folds == fold for fold in np.unique(folds)]
    areas = [np.mean([roc_auc_score(truth[test] == classes[k], scores[test, k]) for k in wanted]) for test in tests]
    accuracies = [np.mean(classes[scores[test].argmax(axis=1)] == truth[test]) for test in tests]
    return {"AUC": np.mean(areas), "Accuracy": np.mean(accuracies), "Least accuracy": min(accuracies)}


def peer_scores(model, features, truth, folds, is_numeric):
    split = PredefinedSplit(pd.factorize(folds)[0])
    if hasattr(model, "predict_proba"):
        return cross_val_predict(model, features, truth, cv=split, method="predict_proba")
    predicted = cross_val_predict(model, features, truth, cv=split)
    return predicted if is_numeric else np.column_stack([1 - predicted, predicted])


def compare(study, name, source, predictions):
    """Every model is scored here, by the same code and in the folds that smrf used."""
    target = source.get("targets")
    held_out = {path.stem: pd.read_csv(path) for path in sorted(predictions.glob("*.csv"))}
    first = held_out["forest"]
    truth = first[f"{target}_true" if target else "label"].to_numpy()
    folds = first["fold"].to_numpy()
    levels = [f"{source.get('label', 'label')}={level}" for level in np.unique(truth)]
    scores = {model: table[target or levels].to_numpy() for model, table in held_out.items()}
    features, peers = PEERS[study](source["path"], first, bool(target))
    scores |= {peer: peer_scores(model, features, truth, folds, bool(target)) for peer, model in peers.items()}
    for model, own in scores.items():
        found = (
            {"RRMSE": np.sqrt(np.mean((own - truth) ** 2)) / truth.std()} if target else class_scores(truth, own, folds)
        )
        yield {"Data": name, "Model": model, **found}


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("studies", nargs=-1, type=click.Choice(list(PEERS)))
@click.option("--seed", default=0)
def main(folder, studies, seed):
    """FOLDER holds the files that the specs name. Results go to results/STUDY."""
    for study in studies or PEERS:
        spec = STUDIES / f"{study}.yaml"
        sources = yaml.safe_load(spec.read_text())["data"]
        settings = ["--set", f"seed={seed}"]
        for name, source in sources.items():
            source["path"] = folder / source["path"]
            settings += ["--set", f"data.{name}.path={source['path']}"]
        out = Path("results") / study
        subprocess.run(
            [sys.executable, "-m", "smrf_cli", "cv", spec, "--out", out, *settings], check=True, stdout=sys.stderr
        )
        rows = [
            row for name, source in sources.items() for row in compare(study, name, source, out / "predictions" / name)
        ]
        click.echo(tabulate(rows, "keys", "pipe", floatfmt=".3f"))


if __name__ == "__main__":
    main()
