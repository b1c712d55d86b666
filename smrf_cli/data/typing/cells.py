"""A column as its source holds it, with what is known of how that source writes values."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from smrf_cli.csv_output import ESCAPED
from smrf_cli.data.options import FileOptions
from smrf_cli.data.typing.categories import category_name
from smrf_cli.errors import Doubt, InputError

NEVER_CATEGORIES = ("", "?", "#N/A", "NaN", "nan")
MISSING_WORDS = (*NEVER_CATEGORIES, "NA", "na", "N/A", "n/a", "NAN", "NULL", "null", "<NA>", "NaT")
_MISSING_WORDS = pa.array(MISSING_WORDS)


class Origin(NamedTuple):
    """Where cells come from, for messages."""

    path: object
    place: Callable[[int], str] = lambda row: f"row {row + 1}"

    def at(self, row: int, name: str) -> str:
        return f"{self.path}, {self.place(row)}, column '{name}'"

    def take(self, rows: np.ndarray) -> "Origin":
        return Origin(self.path, lambda row: self.place(int(rows[row])))


@dataclass
class Notation:
    """How one source writes numbers and dates. Its columns share it."""

    options: FileOptions = field(default_factory=lambda: FileOptions.model_validate({}))
    separator: str = ""
    decimal_marks: Collection[str] = ()  # that its first rows show beyond doubt
    grouping_marks: Collection[str] = ()  # likewise, between thousands
    # `decimal` and `date_order`: as the training data showed them, and as each column read so far did.
    usual: dict[str, str] = field(default_factory=dict)
    shown: dict[tuple[str, str], str] = field(default_factory=dict)  # by key and column

    @property
    def habits(self) -> dict[str, str]:
        """What later files may be taken to do, where they leave it open."""
        shown = {key: value for (key, _), value in sorted(self.shown.items())}
        return self.usual | shown | self.options.habits

    def missing_in(self, name: str) -> list[str]:
        codes: list[str] = []
        for item in self.options.missing:
            if isinstance(item, str):
                codes.append(item)
            else:
                codes += [code for column in item if column.casefold() == name.casefold() for code in item[column]]
        return codes


@dataclass(frozen=True)
class Vocabulary:
    """A column's distinct cells, so that each is read once."""

    codes: np.ndarray  # each row's place among the words; -1 for a null
    words: pa.Array

    def spread(self, values: np.ndarray) -> np.ndarray:
        """From a number for each word to one for each row."""
        return np.append(values, np.nan).take(self.codes)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.words) + 1)[1:]

    def first_row(self, word: int) -> int:
        return int((self.codes == word).argmax())


@dataclass(frozen=True)
class Cells:
    name: str
    values: pa.ChunkedArray
    origin: Origin
    notation: Notation
    is_text: bool = False  # its source has no types, so words stand for numbers, truth and gaps
    written: Callable[[], pa.ChunkedArray] | None = None  # where the values are numbers that were parsed from text
    witnesses: "Cells | None" = None  # where these are a block of a column: cells that show how all of it is read

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray) -> "Cells":
        """The row -1 is a gap."""
        places = pa.array(rows, mask=rows < 0)
        written = self.written and (lambda: self.as_written().values.take(places))
        return replace(self, values=self.values.take(places), origin=self.origin.take(rows), written=written)

    def as_written(self) -> "Cells":
        return replace(self, values=self.written(), written=None) if self.written else self

    def after(self, others: "Cells") -> "Cells":
        """The cells of text `others`, and then these as they are written."""
        codes = self.vocabulary.codes
        own = self.vocabulary.words.take(pa.array(codes, mask=codes < 0))

        def place(row: int) -> str:
            return others.origin.place(row) if row < len(others) else self.origin.place(row - len(others))

        values = pa.chunked_array([*others.values.chunks, own])
        return Cells(self.name, values, Origin(self.origin.path, place), self.notation, self.is_text)

    def is_empty(self, among: np.ndarray) -> np.ndarray:
        """Which of the marked rows hold nothing but spaces."""
        values = self.values if among.all() else self.values.filter(among)
        blanks = values.is_null()
        if is_string(values.type):
            blanks = pc.or_(pc.ascii_is_space(values), pc.equal(values, "")).fill_null(True)
        empty = among.copy()
        empty[among] = np.asarray(blanks)
        return empty

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The cells as they are written."""
        if self.written:
            return self.as_written().vocabulary
        if is_nested(self.values.type):
            raise self.error(0, "the cells hold lists or bytes. Give plain values, or leave the column out.")
        if pa.types.is_dictionary(self.values.type):
            chunks = self.values.unify_dictionaries().chunks
        else:
            chunks = pc.dictionary_encode(self.values).chunks  # which all share one dictionary
        words = chunks[0].dictionary if chunks else pa.array([], pa.string())
        if not is_string(words.type):
            words = pa.array(map(category_name, words.to_pylist()), pa.string())
        codes = pa.chunked_array([chunk.indices for chunk in chunks] or [[]]).cast(pa.int32())
        return Vocabulary((codes.fill_null(-1) if codes.null_count else codes).to_numpy(), words.cast(pa.string()))

    def tidy(self, words: pa.Array) -> pa.Array:
        """Without surrounding spaces, or the apostrophe that keeps a formula text; null where that leaves nothing."""
        if self.is_text and pc.any(pc.starts_with(words, " ")).as_py():  # Arrow sees no quote after a space
            words = pc.replace_substring_regex(words, r'^ +"(.*)" *$', r"\1")
        words = pc.utf8_trim_whitespace(words)
        if self.is_text and pc.any(pc.starts_with(words, "'")).as_py():
            words = pc.replace_substring_regex(words, ESCAPED, r"\1")
        return blank(words, pc.equal(words, ""))

    def known(self, words: pa.Array, missing: Collection[str] | None = None) -> pa.Array:
        """Tidy, and null for the words that mean missing: the spec's, and these or else the usual ones."""
        words = self.tidy(words)
        codes = self.notation.missing_in(self.name)
        if missing is None and not codes:  # the usual case, for which the array is built once
            return blank(words, pc.is_in(words, _MISSING_WORDS))
        gaps = pa.array([*(MISSING_WORDS if missing is None else missing), *codes], pa.string())
        return blank(words, pc.is_in(words, gaps))

    def missing_numbers(self) -> list[float]:
        """The spec's codes for missing, as numbers: also as a source in single precision rounds them."""
        numbers = []
        for code in self.notation.missing_in(self.name):
            with suppress(ValueError):
                numbers.append(float(code.replace(",", ".")))
        return numbers + pa.array(numbers, pa.float32()).to_pylist() if numbers else []

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.origin.at(row, self.name)}: {message}")

    def doubt(self, row: int, message: str, **likely_keys: Any) -> Doubt:
        return Doubt(f"{self.origin.at(row, self.name)}: {message}", likely_keys)


def blank(words: pa.Array, where: pa.Array) -> pa.Array:
    return pc.if_else(where, pa.scalar(None, words.type), words) if pc.any(where).as_py() else words


def matching(words: pa.Array, pattern: str) -> np.ndarray:
    """Which words match as a whole."""
    return flags(pc.match_substring_regex(words, f"^(?:{pattern})$"))


def flags(truths: pa.Array) -> np.ndarray:
    return np.asarray(truths.fill_null(False))


def is_string(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def is_nested(kind: pa.DataType) -> bool:
    """Whether a cell is anything but one number, truth, moment or word."""
    binary = pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_fixed_size_binary(kind)
    return binary or pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType)
