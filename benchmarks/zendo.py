"""`python -m benchmarks.zendo FOLDER`: an SMRF tree on the Zendo tasks of Hocquette and Cropper (AAAI 2023)."""

import statistics
from pathlib import Path

import click
from tabulate import tabulate

from benchmarks.measure import THREADS
from smrf_cli import SMRFTreeClassifier, read_graphs

TRIALS = (0, 1)  # each has thresholds of its own, so they are never pooled
# Test accuracy in each trial, as NumSynth's authors recorded it.
NUMSYNTH = {"zendo1": (0.999, 0.987), "zendo2": (0.938, 0.977), "zendo3": (0.985, 0.953), "zendo4": (0.926, 0.949)}


def accuracy(folder, task, trial):
    training = read_graphs(folder / f"{task}_{trial}_train.csv")
    test = read_graphs(folder / f"{task}_{trial}_test.csv")
    return SMRFTreeClassifier(n_jobs=THREADS, random_state=0).fit(*training).score(*test)


def cells(by_task):
    """One for each task, and one for the mean."""
    mean = statistics.mean(each for trials in by_task.values() for each in trials)
    return [*(", ".join(f"{each:.3f}" for each in trials) for trials in by_task.values()), f"{mean:.3f}"]


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder):
    """FOLDER holds the authors' splits as TASK_TRIAL_train.csv and TASK_TRIAL_test.csv, such as zendo1_0_train.csv.

    Each has a row for each piece, with the columns graph, label, position_x, position_y, size, color, orientation
    and rotation.
    """
    ours = {task: [accuracy(folder, task, trial) for trial in TRIALS] for task in NUMSYNTH}
    columns = {"Task": [*NUMSYNTH, "Mean"], "`smrf_tree`": cells(ours), "NumSynth": cells(NUMSYNTH)}
    click.echo(tabulate(columns, "keys", "pipe", disable_numparse=True))


if __name__ == "__main__":
    main()
