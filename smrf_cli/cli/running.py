"""What the commands that run a spec share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from smrf_cli.cli.options import thread_count
from smrf_cli.files import OutputFolder

if TYPE_CHECKING:
    from smrf_cli.experiment.runner import Runner


def prepare(spec: Path, out: Path | None, jobs: int | None, overrides: tuple[str, ...]) -> "Runner":
    from smrf_cli.experiment.spec_file import load_spec

    file = load_spec(spec, overrides)

    from smrf_cli.experiment.runner import Runner
    from smrf_cli.experiment.sources import load_datasets

    runner = Runner(file, load_datasets(file), OutputFolder(out or Path("results", spec.stem)), thread_count(jobs))
    for name, dataset in runner.record.datasets.items():
        click.echo(f"{name}: {dataset.summary}")
    return runner


def train(runner: "Runner") -> None:
    for name, fitted in runner.train():
        chosen = f"Tuning chose {fitted.variant.label}\n" if fitted.tuned else ""
        click.echo(f"\n{runner.out.root / name}\n{chosen}{fitted.model}")
        if leaves := runner.leaf_files.get(name):
            click.echo(f"\nThe leaves in full are in {runner.out.root / leaves}, and their members beside it.")


def show_results(runner: "Runner", command: str) -> None:
    """Ends the command if a model failed."""
    from smrf_cli.experiment.results import Run
    from smrf_cli.report.build import write_plots
    from smrf_cli.report.summary import absences, summary_tables

    run = Run(runner.out.root.name, command, runner.record)
    for table in (*summary_tables([run]), *absences([run])):
        click.echo(f"\n{table.text()}")
    write_plots(run, runner.out)
    if runner.failures:
        raise SystemExit(2 if all(failure.bad_input for failure in runner.failures) else 1)


def conclude(runner: "Runner", command: str) -> None:
    show_results(runner, command)
    click.echo(f"\nThe results are in {runner.out.root}; `smrf report` makes a page of them.")
