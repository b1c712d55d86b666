"""`python -m benchmarks.large_graphs GRAPHS OBJECTS`: what one SMRF tree for red above green costs at that size."""

import time

import click

from benchmarks.graphs import TRAINING_EACH, TRAINING_SEED, scenes
from benchmarks.measure import THREADS, megabytes, reset_peak
from smrf_cli import SMRFTreeClassifier

CONCEPT_OBJECTS = 2  # the red one and the green one


@click.command()
@click.argument("graphs", type=click.IntRange(min=2))
@click.argument("objects", type=click.IntRange(min=CONCEPT_OBJECTS))
def main(graphs, objects):
    """Memory is the whole process's peak, so each size takes a run of its own, with the kernels already compiled."""
    tree = SMRFTreeClassifier(n_jobs=THREADS, random_state=0)
    tree.fit(*scenes(5, TRAINING_EACH, TRAINING_SEED))  # loads the kernels
    training = scenes(objects - CONCEPT_OBJECTS, graphs // 2, TRAINING_SEED)
    before = reset_peak()
    started = time.process_time()
    tree.fit(*training)
    seconds = time.process_time() - started
    click.echo(f"{graphs:,} graphs of {objects} objects: {seconds:.1f} seconds of processor time")
    if before is not None:
        click.echo(f"A peak of {megabytes('VmHWM'):.0f} MB, from {before:.0f} MB before the fit")


if __name__ == "__main__":
    main()
