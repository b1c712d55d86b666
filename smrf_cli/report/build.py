"""Putting a report's tables and pictures into files, and into one page."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml
from jinja2 import Environment, PackageLoader

from smrf_cli.errors import abridge
from smrf_cli.experiment.results import Run
from smrf_cli.files import OutputFolder
from smrf_cli.report.curves import curve_pictures, curve_points
from smrf_cli.report.figure import Picture, house_style
from smrf_cli.report.summary import disambiguate, summary_tables
from smrf_cli.report.table import Table
from smrf_cli.report.tree_picture import tree_pictures


def _sections(runs: Sequence[Run]) -> dict[str, Iterator[Table | Picture]]:
    return {"Scores": summary_tables(runs), "Curves": curve_pictures(runs), "Trees": tree_pictures(runs)}


def write_plots(run: Run, out: OutputFolder) -> None:
    """The pictures of one run, as PNG."""
    with house_style():
        for items in _sections([run]).values():
            for item in items:
                if isinstance(item, Picture):
                    out.write(f"plots/{item.name}.png", item.png)


def write_report(runs: Sequence[Run], out: OutputFolder) -> Path:
    out.check("report.html")
    runs = disambiguate(runs)
    with house_style():
        sections = {title: [_store(item, out) for item in items] for title, items in _sections(runs).items()}
    for name, points in curve_points(runs):
        out.write_csv(f"plots/{name}.csv", points)
    environment = Environment(loader=PackageLoader("smrf_cli.report", "."), autoescape=True, trim_blocks=True)
    environment.filters["yaml"] = lambda content: yaml.safe_dump(
        content, sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    title = abridge(dict.fromkeys(run.name for run in runs), 3)
    shown = {heading: items for heading, items in sections.items() if items}
    return out.write(
        "report.html", environment.get_template("page.html").render(title=title, sections=shown, runs=runs)
    )


def _store(item: Table | Picture, out: OutputFolder) -> Table | dict[str, object]:
    """Write the item's files, and return what the page needs of it."""
    if isinstance(item, Table):
        out.write_csv(f"tables/{item.name}.csv", item.numbers)
        out.write(f"tables/{item.name}.md", item.markdown())
        out.write(f"tables/{item.name}.tex", item.latex())
        return item
    out.write(f"plots/{item.name}.png", item.png)
    out.write(f"plots/{item.name}.pdf", item.render("pdf"))
    return {
        "title": item.title,
        "png": b64encode(item.png).decode(),
        "width": round(100 * item.figure.get_figwidth()),
    }
