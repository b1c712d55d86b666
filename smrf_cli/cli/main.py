"""The `smrf` command. Each command imports what it needs when it runs, which keeps `--help` instant."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import smrf_cli
from smrf_cli.cli.errors import Commands
from smrf_cli.errors import InputError
from smrf_cli.files import OutputFolder, atomic_write, write_csv

if TYPE_CHECKING:
    from smrf_cli.experiment.dataset import Dataset
    from smrf_cli.experiment.spec_file import SpecFile

FILE, FOLDER = click.Path(path_type=Path), click.Path(path_type=Path, file_okay=False)

spec_argument = click.argument("spec", type=FILE)
set_option = click.option(
    "--set", "overrides", multiple=True, metavar="KEY.PATH=VALUE", help="Override a value of the spec."
)
jobs_option = click.option("--jobs", type=click.IntRange(1, 1024), help="Threads to use.  [default: all cores]")


def run_options(command: Callable[..., Any]) -> Callable[..., Any]:
    out_option = click.option("--out", type=FOLDER, help="Where results go.  [default: results/<spec's name>]")
    return spec_argument(out_option(jobs_option(set_option(command))))


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(smrf_cli.__version__, prog_name="smrf")
def main() -> None:
    """Interpretable trees on structured data, driven by YAML specs."""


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

    from smrf_cli.experiment.generation import generate_objects
    from smrf_cli.report.examples import draw_scenes
    from smrf_cli.report.figure import Picture, house_style

    folder = OutputFolder(out)
    for name, recipe in recipes.items():
        objects = generate_objects(recipe, file.spec.seed)
        click.echo(folder.write_csv(f"{name}.csv", objects))
        with house_style():
            click.echo(folder.write(f"{name}.png", Picture(name, name, draw_scenes(objects)).png))


@main.command()
@run_options
def train(spec: Path, out: Path | None, jobs: int | None, overrides: tuple[str, ...]) -> None:
    """Fit each model on all training data, save it and print it."""
    file, datasets, folder = _prepare(spec, out, overrides)

    from smrf_cli.experiment import runner
    from smrf_cli.experiment.results import read_run
    from smrf_cli.report.build import write_plots

    for name, model in runner.train(file, datasets, folder, _count(jobs)):
        click.echo(f"\n{folder.root / name}\n{model}")
    write_plots(read_run(folder.root, "train"), folder)


@main.command()
@run_options
def cv(spec: Path, out: Path | None, jobs: int | None, overrides: tuple[str, ...]) -> None:
    """Cross-validate each model, or score it on `test:`."""
    file, datasets, folder = _prepare(spec, out, overrides)

    from smrf_cli.experiment import runner
    from smrf_cli.experiment.results import read_run
    from smrf_cli.report.build import write_plots
    from smrf_cli.report.summary import summary_tables

    runner.cross_validate(file, datasets, folder, _count(jobs))
    run = read_run(folder.root, "cv")
    for table in summary_tables([run]):
        click.echo(f"\n{table.text()}")
    write_plots(run, folder)
    click.echo(f"\nScores, predictions and plots are in {folder.root}")


@main.command()
@click.argument("folders", metavar="DIR...", type=FOLDER, nargs=-1, required=True)
@click.option("--out", type=FOLDER, help="Where the report goes.  [default: the first DIR]")
def report(folders: tuple[Path, ...], out: Path | None) -> None:
    """Build tables, plots and report.html from stored results."""
    from smrf_cli.experiment.results import read_runs
    from smrf_cli.report.build import write_report

    runs = [run for folder in dict.fromkeys(folders) for run in read_runs(folder)]
    click.echo(write_report(runs, OutputFolder(out or folders[0])))


@main.command()
@click.argument("model", type=FILE)
@click.argument("data", type=FILE)
@click.option("--out", type=click.Path(path_type=Path, dir_okay=False), required=True, help="The CSV to write.")
@jobs_option
def predict(model: Path, data: Path, out: Path, jobs: int | None) -> None:
    """Apply a model file to new data, which needs no labels."""
    from smrf_cli.models.model_file import load_model

    _refuse_to_overwrite(out, model, data)
    predictions = load_model(model).set_params(n_jobs=_count(jobs)).predict_file(data)
    with atomic_write(out) as file:
        write_csv(predictions, file)
    click.echo(f"{len(predictions):,} predictions are in {out}", err=not out.is_file())


def _prepare(
    spec: Path, out: Path | None, overrides: tuple[str, ...]
) -> tuple["SpecFile", dict[str, "Dataset"], OutputFolder]:
    from smrf_cli.experiment.spec_file import load_spec

    file = load_spec(spec, overrides)

    from smrf_cli.experiment.plan import load_datasets

    datasets = load_datasets(file)
    for name, dataset in datasets.items():
        click.echo(f"{name}: {dataset.summary()}")
    return file, datasets, OutputFolder(out or Path("results", spec.stem))


def _count(jobs: int | None) -> int:
    from joblib import cpu_count

    return jobs or cpu_count()


def _refuse_to_overwrite(out: Path, *inputs: Path) -> None:
    if out.exists() and any(each.exists() and out.samefile(each) for each in inputs):
        raise InputError(f"{out}: this file is an input, and would be lost. Choose another --out.")
