"""The `smrf` command. Each command imports what it needs when it runs, which keeps `--help` instant."""

import gc
import io
import json
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from glob import escape, glob
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.shell_completion import CompletionItem

import smrf_cli
from smrf_cli.cli.errors import Commands
from smrf_cli.csv_output import write_csv
from smrf_cli.errors import Doubt, InputError
from smrf_cli.experiment.shipped import shipped_specs
from smrf_cli.files import OutputFolder, atomic_write

if TYPE_CHECKING:
    import pandas as pd

    from smrf_cli.data.options import NewDataOptions
    from smrf_cli.experiment.runner import Runner
    from smrf_cli.models.graphs.model import GraphModel

FILE, FOLDER = click.Path(path_type=Path), click.Path(path_type=Path, file_okay=False)
OUTPUT = click.Path(path_type=Path, dir_okay=False)


def _complete_spec(_: click.Context, __: click.Parameter, begun: str) -> list[CompletionItem]:
    files = [f"{path}/" if Path(path).is_dir() else path for path in glob(f"{escape(begun)}*")]  # noqa: PTH207
    specs = [name for name in files if name.endswith(("/", ".yaml", ".yml"))]
    return [CompletionItem(name) for name in [*specs, *shipped_specs()] if name.startswith(begun)]


csv_option = click.option("--out", type=OUTPUT, required=True, help="The CSV to write.")
spec_argument = click.argument("spec", type=FILE, shell_complete=_complete_spec)
set_option = click.option(
    "--set", "overrides", multiple=True, metavar="KEY.PATH=VALUE", help="Override a value of the spec."
)
jobs_option = click.option("--jobs", type=click.IntRange(1, 1024), help="Threads to use.  [default: all cores]")


def run_options(command: Callable[..., Any]) -> Callable[..., Any]:
    out_option = click.option("--out", type=FOLDER, help="Where results go.  [default: results/<spec's name>]")
    return spec_argument(out_option(jobs_option(set_option(command))))


def model_options(command: Callable[..., Any]) -> Callable[..., Any]:
    edges_option = click.option("--edges", type=FILE, help="The graphs' edge table, if training had one.")
    reading_option = click.option(
        "--set", "overrides", multiple=True, metavar="KEY=VALUE",
        help="How to read DATA: a key such as sheet, encoding, decimal, missing or join.",
    )  # fmt: skip
    return click.argument("model", type=FILE)(click.argument("data", type=FILE)(edges_option(reading_option(command))))


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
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


@main.command()
@click.argument("data", type=FILE)
@click.option("--out", type=OUTPUT, help="The spec to write.  [default: <data's name>.yaml]")
@click.option("--targets", multiple=True, help="For a table: a column to predict, a pattern or a range.")
@click.option("--target-file", type=FILE, help="For a table: a second file, with the columns to predict.")
@click.option("--join", "joined", type=FILE, multiple=True, help="For a table: a file of more columns.")
def init(
    data: Path, out: Path | None, targets: tuple[str, ...], target_file: Path | None, joined: tuple[Path, ...]
) -> None:
    """Look at a data file, and write a commented spec to start from."""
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

    from smrf_cli.experiment.generation import generate_objects, generate_rows
    from smrf_cli.experiment.spec import TableRecipe
    from smrf_cli.report.examples import draw_rows, draw_scenes
    from smrf_cli.report.figure import Picture

    folder = OutputFolder(out)
    for name, recipe in recipes.items():
        draw: Callable[[Any], Any]
        if isinstance(recipe, TableRecipe):
            (rows, options), draw = generate_rows(recipe, file.spec.seed), draw_rows
        else:
            rows, options, draw = generate_objects(recipe, file.spec.seed), {}, draw_scenes
        click.echo(f"{folder.write_csv(f'{name}.csv', rows)}" + (f"  (read it with {options})" if options else ""))
        click.echo(folder.write(f"{name}.png", Picture(name, name, partial(draw, rows)).render("png")[0]))


@main.command()
@run_options
def train(spec: Path, out: Path | None, jobs: int | None, overrides: tuple[str, ...]) -> None:
    """Fit each model on all training data, save it and print it."""
    runner = _prepare(spec, out, jobs, overrides)
    for name, fitted in runner.train():
        chosen = f"Tuning chose {fitted.variant.label}\n" if fitted.tuned else ""
        click.echo(f"\n{runner.out.root / name}\n{chosen}{fitted.model}")
    _conclude(runner, "train")


@main.command()
@run_options
@click.option("--scheduler", metavar="ADDRESS", help="Run the fits on the Dask cluster with this scheduler.")
def cv(spec: Path, out: Path | None, jobs: int | None, overrides: tuple[str, ...], scheduler: str | None) -> None:
    """Cross-validate each model, or score it on `test:`. A rerun does only what is missing."""
    runner = _prepare(spec, out, jobs, overrides)
    runner.cross_validate(scheduler)
    _conclude(runner, "cv")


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
    click.echo(write_report(runs, OutputFolder(out or folders[0])))


@main.command()
@model_options
@csv_option
@jobs_option
def predict(
    model: Path, data: Path, edges: Path | None, overrides: tuple[str, ...], out: Path, jobs: int | None
) -> None:
    """Apply a model file to new data, which needs no labels."""
    from smrf_cli.experiment.workers import announcing_compilation
    from smrf_cli.models.storage.model_file import read_model

    with _reading_keys(overrides) as given, announcing_compilation():
        _refuse_to_overwrite(out, model, data, edges, *(Path(each.path) for each in given.join))
        rows = read_model(model).model.predict_file(data, edges, given, _count(jobs))
    _write_rows(rows, out)


@main.command()
@model_options
@click.option("--graph", "names", multiple=True, help="A graph to draw.  [default: the first six]")
@click.option("--locate", is_flag=True, help="Show where a missing object belongs.")
@click.option("--out", type=OUTPUT, help="A PNG, PDF or SVG file.  [default: results/explanation.png]")
def explain(
    model: Path,
    data: Path,
    edges: Path | None,
    overrides: tuple[str, ...],
    names: tuple[str, ...],
    locate: bool,
    out: Path | None,
) -> None:
    """Draw scenes with their matching objects and learned regions."""
    from smrf_cli.models.graphs import explanation
    from smrf_cli.report.figure import Picture
    from smrf_cli.report.scene_picture import draw_explanations

    file_format = out.suffix.lower().lstrip(".") if out else "png"
    if file_format not in ("png", "pdf", "svg"):
        raise InputError(f"--out {out}: name a file that ends in .png, .pdf or .svg.")
    if out:
        _refuse_to_overwrite(out, model, data, edges)
    fitted = _graph_model(model)
    with _reading_keys(overrides) as given:
        graphs = fitted.read(data, edges, given, everything=True)
    scenes = list(explanation.explain(fitted, graphs.named(names) if names else graphs[:6], locate))
    for scene in scenes:
        click.echo("\n  ".join([scene.title, *(f"object {mark}" for mark in scene.marks.values()), *scene.conditions]))
    with atomic_write(out) if out else OutputFolder(Path("results")).open("explanation.png") as file:
        file.write(Picture("", "", partial(draw_explanations, scenes)).render(file_format)[0])
    click.echo(f"The picture is in {out or 'results/explanation.png'}")


@main.command()
@model_options
@csv_option
def locate(model: Path, data: Path, edges: Path | None, overrides: tuple[str, ...], out: Path) -> None:
    """Predict where the object that a scene lacks belongs."""
    _refuse_to_overwrite(out, model, data, edges)
    fitted = _graph_model(model)
    with _reading_keys(overrides) as given:
        graphs = fitted.read(data, edges, given)
    _write_rows(fitted.locate(graphs), out)


@contextmanager
def _reading_keys(overrides: tuple[str, ...]) -> Iterator["NewDataOptions"]:
    """The keys that `--set` gives for new data. A doubt about that data says how to give one."""
    from smrf_cli.experiment.spec_file import new_data_options

    try:
        yield new_data_options(overrides)
    except Doubt as doubt:
        settings = (f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in doubt.keys.items())
        options = " ".join(f"--set {shlex.quote(setting)}" for setting in settings)
        raise InputError(f"{doubt} Here, such a key is given as in: {options}") from None


def _graph_model(path: Path) -> "GraphModel":
    from smrf_cli.models.graphs.model import GraphModel
    from smrf_cli.models.storage.model_file import read_model

    if not isinstance(model := read_model(path).model, GraphModel):
        raise InputError(f"{path}: this model reads tables, not scenes. `smrf report` draws its trees.")
    return model


def _write_rows(rows: "pd.DataFrame", out: Path) -> None:
    with atomic_write(out) as file:
        write_csv(rows, file)
    click.echo(f"{len(rows):,} predictions are in {out}", err=not out.is_file())


def _prepare(spec: Path, out: Path | None, jobs: int | None, overrides: tuple[str, ...]) -> "Runner":
    from smrf_cli.experiment.spec_file import load_spec

    file = load_spec(spec, overrides)

    from smrf_cli.experiment.runner import Runner
    from smrf_cli.experiment.sources import load_datasets

    runner = Runner(file, load_datasets(file), OutputFolder(out or Path("results", spec.stem)), _count(jobs))
    for name, dataset in runner.record.datasets.items():
        click.echo(f"{name}: {dataset.summary}")
    return runner


def _conclude(runner: "Runner", command: str) -> None:
    from smrf_cli.experiment.results import Run
    from smrf_cli.report.build import write_plots
    from smrf_cli.report.summary import absences, summary_tables

    run = Run(runner.out.root.name, command, runner.record)
    for table in (*summary_tables([run]), *absences([run])):
        click.echo(f"\n{table.text()}")
    write_plots(run, runner.out)
    if runner.failures:
        raise SystemExit(2 if all(failure.bad_input for failure in runner.failures) else 1)
    click.echo(f"\nThe results are in {runner.out.root}; `smrf report` makes a page of them.")


def _count(jobs: int | None) -> int:
    from joblib import cpu_count

    return jobs or cpu_count()


def _refuse_to_overwrite(out: Path, *inputs: Path | None) -> None:
    if out.exists() and any(each and each.exists() and out.samefile(each) for each in inputs):
        raise InputError(f"{out}: this file is an input, and would be lost. Choose another --out.")
