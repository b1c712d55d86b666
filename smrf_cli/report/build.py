"""Putting a report's tables and pictures into files, and into one page."""

from base64 import b64encode
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import yaml
from jinja2 import Environment, PackageLoader

from smrf_cli.errors import abridge
from smrf_cli.experiment.cache import Cache
from smrf_cli.experiment.results import COMMANDS, Run, read_runs
from smrf_cli.experiment.results_folder import plots_of, stored_record
from smrf_cli.files import OutputFolder
from smrf_cli.notices import notify
from smrf_cli.report.comparison import comparisons
from smrf_cli.report.figure import DPI, Picture
from smrf_cli.report.findings import findings
from smrf_cli.report.importance import what_matters
from smrf_cli.report.items import Item, with_files
from smrf_cli.report.learned import what_was_learned
from smrf_cli.report.palette import Palette
from smrf_cli.report.quality import curves, how_good
from smrf_cli.report.ratios import ratios
from smrf_cli.report.rendering import rendered
from smrf_cli.report.subjects import subjects_of
from smrf_cli.report.summary import disambiguate, outdated
from smrf_cli.report.table import ReportTable
from smrf_cli.report.targets import which_targets
from smrf_cli.report.tree_picture import tree_pictures

PAGE_DPI = 100  # pictures are drawn finer than the page shows them, to stay sharp on dense screens
PNG_WIDTH = slice(16, 20)  # the bytes of a PNG's header that hold its width


class _Image(NamedTuple):
    base64: str
    width: int


def _sections(runs: list[Run]) -> dict[str, list[Item]]:
    """The user's questions, in the order in which they ask them."""
    subjects = subjects_of(runs)
    sections: dict[str, Iterable[Item]] = {
        "Left out": outdated(runs),
        "What was learned": what_was_learned(subjects),
        "How good it is beside the baseline": how_good(runs, subjects),
        "Which targets are predicted well and badly": which_targets(subjects),
        "What matters": what_matters(subjects),
    }
    return {heading: listed for heading, items in sections.items() if (listed := list(items))}


def write_plots(run: Run, out: OutputFolder, jobs: int = 1) -> None:
    """The pictures of a run that has just ended, and of what it left of the other command's results."""
    with out.turn():
        if not out.holds(f"{run.command}.json", run.record.model_dump_json().encode()):
            return  # a later run has taken over, and draws what is current
        for command in COMMANDS:
            record = run.record if command == run.command else stored_record(out, command)
            if record:
                _draw(Run(run.name, command, record), out, jobs)


def _draw(run: Run, out: OutputFolder, jobs: int) -> None:
    """As PNG, unless the very same run has been drawn already."""
    drawn = Cache(out.root).get(_cache_key(run))
    if drawn and drawn.document["run"] == run.digest():
        return
    # The other pictures would slow each run down, and wait for the report.
    items = (
        chain(curves([run]), comparisons([run]), ratios([run])) if run.command == "cv" and run.record.datasets else ()
    )
    every = chain(items, findings([run]), tree_pictures([run]))
    pictures = {f"plots/{item.name}.png": item for item in every if isinstance(item, Picture)}
    for name, (png,) in zip(pictures, rendered(list(pictures.values()), ["png"], jobs), strict=True):
        out.write(name, png)
    _note_drawn(run, out, pictures)


def _cache_key(run: Run) -> str:
    """One entry for each command, since a folder holds only the plots of its latest run."""
    return f"plots-{run.command}"


def _note_drawn(run: Run, out: OutputFolder, files: Iterable[str]) -> None:
    Cache(out.root).put(_cache_key(run), {"run": run.digest()}, files=files)


def write_report(runs: list[Run], out: OutputFolder, jobs: int = 1) -> Path:
    """`runs` are as `read_runs` gave them."""
    with out.turn():
        folders = dict.fromkeys(run.folder for run in runs if run.folder)
        # Read again, since the run whose turn came before may have replaced them.
        return _write_report([run for folder in folders for run in read_runs(folder)], out, jobs)


def _write_report(runs: list[Run], out: OutputFolder, jobs: int) -> Path:
    out.check("report.html")
    for notice in chain.from_iterable(run.outdated_notices() for run in runs):
        notify(notice)
    runs = disambiguate(runs)
    out.remove(["report.html", *out.names("tables/"), *out.names("plots/")])  # or some would outlive their results
    sections = _sections(runs)
    pictures = []
    for item in with_files(chain(*sections.values())):
        if isinstance(item, Picture):
            pictures.append(item)
        else:
            _write_table(item, out)
    images = {
        id(picture): _write_picture(picture, png, pdf, out)
        for picture, (png, pdf) in zip(pictures, rendered(pictures, ["png", "pdf"], jobs), strict=True)
    }
    unmixed = len({run.command for run in runs}) == len(runs)
    for run in runs:
        if unmixed and run.folder and run.folder.samefile(out.root):  # then a rerun would draw these very plots
            _note_drawn(run, out, plots_of(out, run.command))
    return out.write("report.html", _page(runs, sections, images))


def _page(runs: list[Run], sections: dict[str, list[Item]], images: dict[int, _Image]) -> str:
    """`images` are by their pictures' ids."""
    environment = Environment(loader=PackageLoader("smrf_cli.report", "."), autoescape=True, trim_blocks=True)
    environment.filters["yaml"] = lambda spec: yaml.safe_dump(
        spec, sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    environment.tests["a"] = lambda item, kind: type(item).__name__ == kind
    title = abridge(dict.fromkeys(run.name for run in runs), 3)
    shown = [run for run in runs if run.record.datasets]
    notes = dict.fromkeys(run.record.note for run in shown)
    template = environment.get_template("page.html")
    return template.render(
        title=title,
        notes=filter(None, notes),
        sections=sections,
        runs=shown,
        colors=Palette(runs).colors,
        image_of=lambda picture: images[id(picture)],
    )


def _write_table(table: ReportTable, out: OutputFolder) -> None:
    out.write_csv(f"tables/{table.name}.csv", table.numbers)
    out.write(f"tables/{table.name}.md", table.markdown())
    out.write(f"tables/{table.name}.tex", table.latex())


def _write_picture(picture: Picture, png: bytes, pdf: bytes, out: OutputFolder) -> _Image:
    out.write(f"plots/{picture.name}.png", png)
    out.write(f"plots/{picture.name}.pdf", pdf)
    if picture.points is not None:
        out.write_csv(f"plots/{picture.name}.csv", picture.points)
    return _Image(b64encode(png).decode(), int.from_bytes(png[PNG_WIDTH]) * PAGE_DPI // DPI)
