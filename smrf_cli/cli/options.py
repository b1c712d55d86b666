"""Arguments and options that commands share."""

from collections.abc import Callable
from glob import escape, glob
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.shell_completion import CompletionItem

from smrf_cli.experiment.shipped import shipped_specs

if TYPE_CHECKING:
    pass

FILE = click.Path(path_type=Path)
FOLDER = click.Path(path_type=Path, file_okay=False)
OUTPUT = click.Path(path_type=Path, dir_okay=False)


def _complete_spec(_: click.Context, __: click.Parameter, begun: str) -> list[CompletionItem]:
    files = [f"{path}/" if Path(path).is_dir() else path for path in glob(f"{escape(begun)}*")]  # noqa: PTH207
    specs = [name for name in files if name.endswith(("/", ".yaml", ".yml"))]
    return [CompletionItem(name) for name in [*specs, *shipped_specs()] if name.startswith(begun)]


csv_option = click.option(
    "--out", type=OUTPUT, required=True, help="The file to write: CSV, or Parquet by its name; - for standard output."
)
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
        "--set",
        "overrides",
        multiple=True,
        metavar="KEY=VALUE",
        help="How to read DATA: a key such as sheet, encoding, decimal, missing or join.",
    )
    return click.argument("model", type=FILE)(click.argument("data", type=FILE)(edges_option(reading_option(command))))


def thread_count(jobs: int | None) -> int:
    if jobs:
        return jobs
    from joblib import cpu_count  # slow to import

    return cpu_count()
