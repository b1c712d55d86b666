"""What a section of the page is made of."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from smrf_cli.report.figure import Picture
from smrf_cli.report.table import ReportTable


@dataclass
class Statement:
    """An answer in words."""

    sentence: str
    details: list[str] = field(default_factory=list)
    model: str = ""  # whose colour it takes
    swatches: dict[str, str] = field(default_factory=dict)  # the hex code of each colour that it names
    is_warning: bool = False


@dataclass
class Remark:
    text: str


@dataclass
class Group:
    title: str
    items: list["Item"]
    model: str = ""  # whose colour it takes
    caption: str = ""  # after the title
    is_open: bool | None = None  # None if it cannot be folded


@dataclass
class Filed:
    """These get their files, but the page has something better in their place."""

    items: list["Item"]


Item = Statement | Remark | ReportTable | Picture | Group | Filed


def with_files(items: Iterable[Item]) -> Iterator[ReportTable | Picture]:
    for item in items:
        if isinstance(item, Group | Filed):
            yield from with_files(item.items)
        elif isinstance(item, ReportTable | Picture):
            yield item


def grouped(title: str, items: Iterable[Item], is_open: bool | None = None) -> Iterator[Group]:
    """Nothing, if there are no items."""
    if listed := list(items):
        yield Group(title, listed, is_open=is_open)
