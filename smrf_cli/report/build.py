"""Putting a report's tables and pictures into files, and into one page."""

from base64 import b64encode
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader

from smrf_cli.errors import abridge
from smrf_cli.experiment.cache import Cache
from smrf_cli.experiment.results import COMMANDS, Run, read_runs
from smrf_cli.experiment.results_folder import plots_of, stored_record
from smrf_cli.files import OutputFolder
from smrf_cli.notices import notify
from smrf_cli.report.comparison import comparisons
from smrf_cli.report.curves import curve_pictures
from smrf_cli.report.figure import DPI, Picture
from smrf_cli.report.findings import findings
from smrf_cli.report.ratios import ratios
from smrf_cli.report.summary import absences, disambiguate, empty_summary, outdated, summary_tables
from smrf_cli.report.table import ReportTable
from smrf_cli.report.tree_picture import tree_pictures
from smrf_cli.report.trends import data_curves, grid_curves, saturation_curves
from smrf_cli.report.verdicts import verdicts

PAGE_DPI = 100  # pictures are drawn finer than the page shows them, to stay sharp on dense screens
PNG_WIDTH = slice(16, 20)  # the bytes of a PNG's header that hold its width


def _sections(runs: list[Run], with_examples: bool) -> dict[str, list[ReportTable | Picture]]:
    scored = [run for run in runs if run.command == "cv" and run.record.datasets]
    sections: dict[str, Any] = {
        "Left out": outdated(runs),
        "Scores": chain(list(summary_tables(scored)) or empty_summary(runs), absences(runs)),
        "Rank tests": comparisons(scored) if scored else (),
        "Curves": chain(saturation_curves(scored), grid_curves(scored), data_curves(scored), curve_pictures(scored)),
        "Size and time": ratios(scored),
        "Findings": findings(runs),
        "Trees": tree_pictures(runs, with_examples),
    }
    return {heading: listed for heading, items in sections.items() if (listed := list(items))}


def write_plots(run: Run, out: OutputFolder) -> None:
    """The pictures of a run that has just ended, and of what it left of the other command's results."""
    with out.turn():
        if not out.holds(f"{run.command}.json", run.record.model_dump_json().encode()):
            return  # a later run has taken over, and draws what is current
        for command in COMMANDS:
            record = run.record if command == run.command else stored_record(out, command)
            if record:
                _draw(Run(run.name, command, record), out)


def _draw(run: Run, out: OutputFolder) -> None:
    """As PNG, unless the very same run has been drawn already."""
    drawn = Cache(out.root).get(_cache_key(run))
    if drawn and drawn.document["run"] == run.digest():
        return
    pictures = _pictures(_sections([run], with_examples=False))  # they are slow to draw, and wait for the report
    for name, picture in pictures.items():
        (png,) = picture.render("png")
        out.write(name, png)
    _note_drawn(run, out, pictures)


def _cache_key(run: Run) -> str:
    """One entry for each command, since a folder holds only the plots of its latest run."""
    return f"plots-{run.command}"


def _note_drawn(run: Run, out: OutputFolder, files: Iterable[str]) -> None:
    Cache(out.root).put(_cache_key(run), {"run": run.digest()}, files=files)


def _pictures(sections: dict[str, list[ReportTable | Picture]]) -> dict[str, Picture]:
    return {f"plots/{item.name}.png": item for item in chain(*sections.values()) if isinstance(item, Picture)}


def write_report(runs: list[Run], out: OutputFolder) -> Path:
    """`runs` are as `read_runs` gave them."""
    with out.turn():
        folders = dict.fromkeys(run.folder for run in runs if run.folder)
        # Read again, since the run whose turn came before may have replaced them.
        return _write_report([run for folder in folders for run in read_runs(folder)], out)


def _write_report(runs: list[Run], out: OutputFolder) -> Path:
    out.check("report.html")
    for notice in chain.from_iterable(run.outdated_notices() for run in runs):
        notify(notice)
    runs = disambiguate(runs)
    out.remove(["report.html", *out.names("tables/"), *out.names("plots/")])  # or some would outlive their results
    content = _sections(runs, with_examples=True)
    sections = {heading: [_write_item(item, out) for item in items] for heading, items in content.items()}
    unmixed = len({run.command for run in runs}) == len(runs)
    for run in runs:
        if unmixed and run.folder and run.folder.samefile(out.root):  # then a rerun would draw these very plots
            _note_drawn(run, out, plots_of(out, run.command))
    return out.write("report.html", _page(runs, sections))


def _page(runs: list[Run], sections: dict[str, list[ReportTable | dict[str, object]]]) -> str:
    environment = Environment(loader=PackageLoader("smrf_cli.report", "."), autoescape=True, trim_blocks=True)
    environment.filters["yaml"] = lambda spec: yaml.safe_dump(
        spec, sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    title = abridge(dict.fromkeys(run.name for run in runs), 3)
    shown = [run for run in runs if run.record.datasets]
    notes = dict.fromkeys(run.record.note for run in shown)
    template = environment.get_template("page.html")
    return template.render(
        title=title, notes=filter(None, notes), verdicts=verdicts(runs), sections=sections, runs=shown
    )


def _write_item(item: ReportTable | Picture, out: OutputFolder) -> ReportTable | dict[str, object]:
    """Write the item's files, and return what the page needs of it."""
    if isinstance(item, ReportTable):
        out.write_csv(f"tables/{item.name}.csv", item.numbers)
        out.write(f"tables/{item.name}.md", item.markdown())
        out.write(f"tables/{item.name}.tex", item.latex())
        return item
    png, pdf = item.render("png", "pdf")
    out.write(f"plots/{item.name}.png", png)
    out.write(f"plots/{item.name}.pdf", pdf)
    if item.points is not None:
        out.write_csv(f"plots/{item.name}.csv", item.points)
    width = int.from_bytes(png[PNG_WIDTH]) * PAGE_DPI // DPI
    return {"title": item.title, "note": item.note, "png": b64encode(png).decode(), "width": width}
