"""A Clus settings file, and the record of what became of each setting in it.

Letter case never matters, and lists may have braces, so that files of old Clus and of CLUS+ both read.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from smrf_cli.data.formats.text import read_text
from smrf_cli.errors import Doubt, InputError, suggest

Meaning = TypeVar("Meaning")
MOST_BYTES = 2**24
MOST_SHOWN = 60  # characters of a value
_ABSENT = ("", "none")
_YES = ("yes", "true", "on")
# The lines that may follow `ClusteringWeights =` or `DispersionWeights =`.
_BLOCK_KEYS = ("targetweight", "nontargetweight", "numericweight", "nominalweight")


class Fate(StrEnum):
    APPROXIMATED = "Approximated"
    PASSED_OVER = "Passed over"
    NOTE = "Note"


class Remark(NamedTuple):
    fate: Fate
    subject: str
    reason: str


@dataclass(eq=False)
class Setting:
    """A key, whether or not the file gives it. Each way to read it takes Clus's default."""

    section: str
    key: str
    place: str
    text: str = ""

    def __bool__(self) -> bool:
        """Whether it has a value other than None."""
        return self.word not in _ABSENT

    def __str__(self) -> str:
        shown = self.text if len(self.text) <= MOST_SHOWN else f"{self.text[:MOST_SHOWN]}..."
        return f"[{self.section}] {self.key}" + (f" = {shown}" if shown else " (not given)")

    @property
    def word(self) -> str:
        return self.text.casefold()

    @property
    def is_yes(self) -> bool:
        return self.word in _YES

    @property
    def is_number(self) -> bool:
        return bool(re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", self.word))

    def error(self, message: str) -> InputError:
        return InputError(f"{self.place}: {self}: {message}")

    def words(self) -> list[str]:
        return re.findall(r"[^\s,\[\]{}]+", self.word) if self else []

    def numbers(self, least: float = 0, most: float = math.inf) -> list[float]:
        try:
            numbers = [float(word) for word in self.words()]
        except ValueError:
            raise self.error("this is no number, or list of numbers. Correct it.") from None
        if not all(least <= number <= most and math.isfinite(number) for number in numbers):
            limits = f"from {least:g} " + (f"to {most:g}" if most < math.inf else "up")
            raise self.error(f"this is out of range. Give a number {limits}.")
        return numbers

    def number(self, default: float, least: float = 0, most: float = math.inf) -> float:
        numbers = self.numbers(least, most)
        if len(numbers) > 1:
            raise self.error("this takes no list. Give one number.")
        return numbers[0] if numbers else default

    def counts(self, least: int = 0) -> list[int]:
        numbers = self.numbers(least)
        if not all(number.is_integer() for number in numbers):
            raise self.error("this takes no fraction. Give a whole number.")
        return [int(number) for number in numbers]

    def count(self, default: int, least: int = 0) -> int:
        self.number(default, least)  # refuses a list
        return next(iter(self.counts(least)), default)

    @property
    def is_limit(self) -> bool:
        return bool(self) and self.words() not in (["infinity"], ["-1"])

    def choice(self, meanings: Mapping[str, Meaning], default: str) -> Meaning:
        for name, meaning in meanings.items():
            if name.casefold() == (self.word or default.casefold()):
                return meaning
        raise self.error(f"smrf has nothing like this. {suggest(self.text, meanings, len(meanings))}")


@dataclass
class SettingsFile:
    path: Path
    given: dict[tuple[str, str], Setting] = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)
    _heeded: set[Setting] = field(default_factory=set)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            text = read_text(path, MOST_BYTES)
        except Doubt as doubt:  # Java reads a comment in any encoding
            text = read_text(path, MOST_BYTES, "utf-16" if doubt.keys["encoding"] == "utf-16" else "latin-1")
        file = cls(path)
        section = None
        last = None
        for number, written in enumerate(text.split("\n"), 1):
            line = _without_comment(written)
            place = f"{path}, line {number}"
            key, equals, value = map(str.strip, line.partition("="))
            if header := re.fullmatch(r"\[\s*([A-Za-z][\w -]*?)\s*\]", line):
                section = header[1]
                last = None
            elif section is None or not line:
                continue
            elif last is not None and (_is_open_list(last.text) or _continues_block(last, key)):
                last.text = f"{last.text} {line}".strip()
            elif equals and key:
                last = Setting(section, key, place, value)
                file.put(last)
            else:
                raise InputError(
                    f"{place}: '{line[:MOST_SHOWN]}' is no setting. Write [Section] or Key = value, and start a "
                    "comment with %."
                )
        return file

    def put(self, setting: Setting) -> None:
        """The last assignment wins."""
        self.given[setting.section.casefold(), setting.key.casefold()] = setting

    def peek(self, section: str, key: str) -> Setting:
        return self.given.get((section.casefold(), key.casefold()), Setting(section, key, str(self.path)))

    def take(self, section: str, key: str) -> Setting:
        """The caller answers for the setting: the spec follows it, or else there is a remark."""
        setting = self.peek(section, key)
        self._heeded.add(setting)
        return setting

    def untaken(self) -> list[Setting]:
        return [setting for setting in self.given.values() if setting not in self._heeded]

    def approximate(self, subject: object, reason: str) -> None:
        self.remarks.append(Remark(Fate.APPROXIMATED, str(subject), reason))

    def pass_over(self, subject: object, reason: str) -> None:
        self.remarks.append(Remark(Fate.PASSED_OVER, str(subject), reason))

    def note(self, subject: object, reason: str) -> None:
        self.remarks.append(Remark(Fate.NOTE, str(subject), reason))


def _without_comment(line: str) -> str:
    """A file's name may hold a per cent sign, as in `labelled_5%_train.arff`."""
    if named := re.match(r"(?i)[^%=]*=\s*[^%\s]+(%[^%\s]*)+\.(arff|zip|gz)\b", line):
        return (named[0] + line[named.end() :].partition("%")[0]).strip()
    return line.partition("%")[0].strip()


def _is_open_list(text: str) -> bool:
    return bool(re.fullmatch(r"[\[{][^\]}]*,", text))


def _continues_block(last: Setting, key: str) -> bool:
    return last.key.casefold().endswith("weights") and key.casefold() in _BLOCK_KEYS
