"""`python -m benchmarks.concepts FILE...`: what the default SMRF tree finds in sets of graphs, and how fast."""

import time
from pathlib import Path

import click
import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_score
from tabulate import tabulate

from smrf_cli import SMRFTreeClassifier, read_graphs

SEEDS = 5
FOLDS = 5
SHUFFLES = 10


def read(path):
    contacts = path.with_stem(f"{path.stem}_contacts")
    return read_graphs(path, edges=contacts) if contacts.exists() else read_graphs(path)


def tree(seed=0):
    return SMRFTreeClassifier(n_jobs=1, random_state=seed)


def verdict(model):
    (only,) = model.verdicts().values()
    return only


def accuracies_on(graphs, labels, test):
    """For each seed, with the labels as they are and swapped."""
    test_graphs, test_labels = read(test)
    return [
        tree(seed).fit(graphs, labels ^ swap).score(test_graphs, test_labels ^ swap)
        for seed in range(SEEDS)
        for swap in (0, 1)
    ]


def assess(path, shuffle):
    graphs, labels = read(path)
    row = {"Set": path.stem.removesuffix("_train")}
    if path.stem.endswith("_train"):
        accuracies = accuracies_on(graphs, labels, path.with_stem(f"{row['Set']}_test"))
        row |= {"Accuracy": np.mean(accuracies), "Least": min(accuracies)}
    else:
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
        row["AUC"] = cross_val_score(tree(), graphs, labels, scoring="roc_auc", cv=folds).mean()
    started = time.process_time()
    model = tree().fit(graphs, labels)
    row["Seconds"] = time.process_time() - started
    if shuffle:
        shuffles = [np.random.default_rng(seed).permutation(labels) for seed in range(SHUFFLES)]
        row[f"Found in {SHUFFLES} shuffles"] = sum(verdict(tree().fit(graphs, each)).found for each in shuffles)
    return row | {"Sentence": verdict(model).sentence}


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--shuffle", is_flag=True, help="Also count the concepts that are found in shuffled labels.")
def main(files, shuffle):
    """Labels are 0 and 1. NAME_train.csv is scored on NAME_test.csv, and any other file by cross-validation.

    The edges of X.csv, if it has any, are in X_contacts.csv.
    """
    click.echo(tabulate([assess(path, shuffle) for path in files], "keys", "pipe", floatfmt=".3f"))


if __name__ == "__main__":
    main()
