"""The `smrf` command. Each command imports what it needs when it runs, which keeps `--help` instant."""

import gc
import io
import shlex
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

import smrf_cli
from smrf_cli.cli import applying, running
from smrf_cli.cli.clus import clus
from smrf_cli.cli.errors import Commands
from smrf_cli.cli.options import (
    FILE,
    FOLDER,
    OUTPUT,
    run_options,
    set_option,
    spec_argument,
    thread_count,
)
from smrf_cli.errors import InputError
from smrf_cli.files import OutputFolder, atomic_write


@click.group(
    cls=Commands,
    commands=[applying.predict, applying.explain, applying.locate, clus],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(smrf_cli.__version__, prog_name="smrf")
def main() -> None:
    """Interpretable trees on structured data, driven by YAML specs."""


def run() -> None:
    """`main` as a whole process. Full collections of the imports' objects, midway and at exit, cost half a second."""
    gc.set_threshold(2000, 10, 40)
    for stream in (sys.stdout, sys.stderr):  # redirected on Windows, they cannot write a tree's branches
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        main(prog_name="smrf", windows_expand_args=False)  # `y*` names columns, not files
    finally:
        gc.freeze()


@main.command(context_settings={"allow_extra_args": True})
@click.argument("data", type=FILE)
@click.option("--out", type=OUTPUT, help="The spec to write.  [default: <data's name>.yaml]")
@click.option("--targets", multiple=True, help="A column to predict, a pattern or a range.")
@click.option("--target-file", type=FILE, help="For a table or molecules: a second file, with the columns to predict.")
@click.option("--join", "joined", type=FILE, multiple=True, help="For a table: a file of more columns.")
def init(
    data: Path, out: Path | None, targets: tuple[str, ...], target_file: Path | None, joined: tuple[Path, ...]
) -> None:
    """Look at a data file, and write a commented spec to start from."""
    if extra := click.get_current_context().args:
        raise InputError(
            f"{extra[0]}: `smrf init` takes one data file. Put --target-file before a file of columns to predict, such "
            "as species, --join before one of more features, and --targets before each column to predict."
        )

    from smrf_cli.experiment.starter import Starter, data_name

    out = out or Path(f"{data_name(data)}.yaml")
    if out.exists():
        raise InputError(f"{out}: this file exists already. Choose another --out.")
    text = Starter(data, list(targets), target_file, list(joined)).spec_text(out)
    with atomic_write(out) as file:
        file.write(text.encode())
    click.echo(f"{text}\nThis is now {out}. Check it, then run: smrf cv {shlex.quote(str(out))}")


@main.command()
def schema() -> None:
    """Print the JSON Schema of specs, for an editor."""
    click.echo(Path(smrf_cli.__file__).with_name("spec.schema.json").read_text("utf-8"), nl=False)


@main.command()
@spec_argument
@click.option("--out", type=FOLDER, default="datasets", show_default=True, help="Where the files go.")
@set_option
def generate(spec: Path, out: Path, overrides: tuple[str, ...]) -> None:
    """Write a spec's synthetic data as CSV, with a picture."""
    from smrf_cli.experiment.spec_file import load_spec

    file = load_spec(spec, overrides)
    recipes = {name: source.generate for name, source in file.spec.data.items() if source.generate}
    if not recipes:
        raise file.error(("data",), "no data set is generated. Add one with `generate:`.")

    from smrf_cli.experiment.generation import generate_files, generate_objects, generate_rows, generate_test_objects
    from smrf_cli.experiment.spec import SurveyRecipe, TableRecipe
    from smrf_cli.report.examples import draw_rows, draw_scenes, draw_survey
    from smrf_cli.report.figure import Picture

    folder = OutputFolder(out)
    for name, recipe in recipes.items():
        draw: Callable[[Any], Any]
        if isinstance(recipe, SurveyRecipe):
            survey = generate_files(recipe, file.spec.seed)
            for part, rows in survey._asdict().items():
                click.echo(folder.write_csv(f"{name}/{part}.csv", rows))
            click.echo(folder.write(f"{name}.png", Picture(name, name, partial(draw_survey, survey)).render("png")[0]))
            continue
        if isinstance(recipe, TableRecipe):
            rows, options = generate_rows(recipe, file.spec.seed)
            draw = draw_rows
        else:
            rows = generate_objects(recipe, file.spec.seed)
            options = {}
            draw = draw_scenes
            if recipe.test_graphs:
                click.echo(folder.write_csv(f"test/{name}.csv", generate_test_objects(recipe, file.spec.seed)))
        click.echo(f"{folder.write_csv(f'{name}.csv', rows)}" + (f"  (read it with {options})" if options else ""))
        click.echo(folder.write(f"{name}.png", Picture(name, name, partial(draw, rows)).render("png")[0]))


@main.command()
@run_options
@click.option("--scheduler", metavar="ADDRESS", help="Grow trees and models on the Dask cluster with this scheduler.")
def train(spec: Path, out: Path | None, jobs: int | None, overrides: tuple[str, ...], scheduler: str | None) -> None:
    """Fit each model on all training data, save it and print it."""
    runner = running.prepare(spec, out, jobs, overrides)
    running.train(runner, scheduler)
    running.conclude(runner, "train")


@main.command()
@run_options
@click.option("--scheduler", metavar="ADDRESS", help="Run the fits on the Dask cluster with this scheduler.")
def cv(spec: Path, out: Path | None, jobs: int | None, overrides: tuple[str, ...], scheduler: str | None) -> None:
    """Cross-validate each model, or score it on `test:`. A rerun does only what is missing."""
    runner = running.prepare(spec, out, jobs, overrides)
    runner.cross_validate(scheduler)
    running.conclude(runner, "cv")


@main.command()
def datasets() -> None:
    """List the public data sets that a spec can name with `public:`."""
    from smrf_cli.data.catalogue import catalogue, data_folder

    for name, entry in catalogue().items():
        present = all((data_folder() / file.name).exists() for file in (*entry.train, *entry.test, *entry.beside))
        click.echo(f"{name:15}{entry.task:25}{'on disk' if present else '':9}{entry.credit}")
    click.echo(f"\nFiles are kept in {data_folder()}; set SMRF_DATA for another folder.")


@main.command()
@click.argument("folders", metavar="DIR...", type=FOLDER, nargs=-1, required=True)
@click.option("--out", type=FOLDER, help="Where the report goes.  [default: the first DIR]")
def report(folders: tuple[Path, ...], out: Path | None) -> None:
    """Build tables, plots and report.html from stored results."""
    from smrf_cli.experiment.results import read_runs
    from smrf_cli.report.build import write_report

    runs = [run for folder in dict.fromkeys(folders) for run in read_runs(folder)]
    click.echo(write_report(runs, OutputFolder(out or folders[0]), thread_count(None)))
