"""What the commands that run a spec share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from smrf_cli.cli.options import thread_count
from smrf_cli.files import OutputFolder

if TYPE_CHECKING:
    from smrf_cli.experiment.runner import Runner
    from smrf_cli.models.description import Verdict


def prepare(spec: Path, out: Path | None, jobs: int | None, overrides: tuple[str, ...]) -> "Runner":
    from smrf_cli.experiment.spec_file import load_spec

    file = load_spec(spec, overrides)

    from smrf_cli.experiment.runner import Runner
    from smrf_cli.experiment.sources import load_datasets

    runner = Runner(file, load_datasets(file), OutputFolder(out or Path("results", spec.stem)), thread_count(jobs))
    for name, dataset in runner.record.datasets.items():
        click.echo(f"{name}: {dataset.summary}")
    return runner


def train(runner: "Runner", scheduler: str | None = None) -> None:
    for name, fitted in runner.train(scheduler):
        chosen = f"Tuning chose {fitted.variant.label}\n" if fitted.tuned else ""
        words = fitted.model.in_words(fitted.model.settings.in_words(), _swatched)
        click.echo(f"\n{runner.out.root / name}\n{chosen}{words}")
        if leaves := runner.leaf_files.get(name):
            click.echo(f"\nThe leaves in full are in {runner.out.root / leaves}, and their members beside it.")
        if rules := runner.rule_files.get(name):
            click.echo(f"\nEvery effect, unrounded, is in {runner.out.root / rules}.")


def show_results(runner: "Runner", command: str) -> None:
    """Ends the command if a model failed."""
    from smrf_cli.experiment.results import Run
    from smrf_cli.report.build import write_plots
    from smrf_cli.report.summary import absences, summary_tables
    from smrf_cli.report.verdicts import verdicts

    run = Run(runner.out.root.name, command, runner.record)
    if command == "cv":  # `train` has printed them with the models
        for title, verdict in verdicts([run]):
            click.echo(f"\n{title}\n{_swatched(verdict)}")
    for table in (*summary_tables([run]), *absences([run])):
        click.echo(f"\n{table.text()}")
    write_plots(run, runner.out, runner.jobs)
    if runner.failures:
        raise SystemExit(2 if all(failure.bad_input for failure in runner.failures) else 1)


def conclude(runner: "Runner", command: str) -> None:
    show_results(runner, command)
    click.echo(f"\nThe results are in {runner.out.root}; `smrf report` makes a page of them.")


def _swatched(verdict: "Verdict") -> str:
    """On a terminal, with a square of each colour after the sentence."""
    squares = []
    for name, code in verdict.swatches.items():
        red, green, blue = bytes.fromhex(code.removeprefix("#"))
        squares.append(f"  {click.style('■', fg=(red, green, blue))} {name}")
    return "\n".join([verdict.sentence + "".join(squares if sys.stdout.isatty() else []), *verdict.details])
