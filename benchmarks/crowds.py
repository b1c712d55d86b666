"""`python -m benchmarks.crowds OBJECTS...`: what one SMRF tree costs on generated tissue of each size."""

import time

import click
import numpy as np
import pandas as pd

from benchmarks.measure import THREADS, megabytes, reset_peak
from smrf_cli import SMRFTreeClassifier

GRAPHS = 60
KINDS = {"acinar": 0.6, "ductal": 0.2, "alpha": 0.1, "beta": 0.05, "T": 0.05}  # and their shares
SPACING = 10  # between cells, on average
ATTACKED = 0.5  # of a positive's T cells, which lie by a beta cell


def tissue(objects, seed):
    """Both classes have the same kinds of cell. They differ only in where the T cells are."""
    random = np.random.default_rng(seed)
    labels = np.arange(GRAPHS) % 2
    graphs = []
    for label in labels:
        kinds = random.choice(list(KINDS), objects, p=list(KINDS.values()))
        places = random.uniform(0, SPACING * np.sqrt(objects), (objects, 2))
        if label and "beta" in kinds:
            moved = np.flatnonzero((kinds == "T") & (random.random(objects) < ATTACKED))
            targets = random.choice(np.flatnonzero(kinds == "beta"), len(moved))
            places[moved] = places[targets] + random.normal(0, SPACING / 4, (len(moved), 2))
        graphs.append(pd.DataFrame(places, columns=["x", "y"]).assign(type=kinds))
    return graphs, labels


@click.command()
@click.argument("sizes", nargs=-1, required=True, type=click.IntRange(min=10))
def main(sizes):
    """Memory is the whole process's peak, so give the sizes in ascending order."""
    tree = SMRFTreeClassifier(n_jobs=THREADS, random_state=0)
    tree.fit(*tissue(10, seed=0))  # loads the kernels
    for size in sizes:
        training = tissue(size, seed=0)
        is_measured = reset_peak() is not None
        started = time.process_time()
        tree.fit(*training)
        seconds = time.process_time() - started
        peak = f", a peak of {megabytes('VmHWM'):.0f} MB" if is_measured else ""
        accuracy = tree.score(*tissue(size, seed=1))
        click.echo(
            f"{GRAPHS} graphs of {size:,} objects: {seconds:.1f} s of processor time{peak}, accuracy {accuracy:.2f}"
        )
        click.echo(f"  {tree.verdicts()[''].sentence}")


if __name__ == "__main__":
    main()
