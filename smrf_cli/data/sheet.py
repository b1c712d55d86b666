"""Named columns from a file, turned into numbers or categories with errors that point at the cell."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from smrf_cli.data.columns import Columns
from smrf_cli.data.containers.table import Table

MISSING_WORDS = ("", "?", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "NULL", "null")
TRUE_WORDS, FALSE_WORDS = ("1", "true", "yes", "t", "y"), ("0", "false", "no", "f", "n")
_COMMA_NUMBER = r"[+-]?\d*,\d+(?:[eE][+-]?\d+)?"
_DRESSED_NUMBER = r"[<>~≤≥$€£]?\s*[+-]?\d+([\s,']\d{3})*([.,]\d+)?\s*[%€]?"
_PLAIN_NUMBERS = "Save the file with decimal points and no thousands separators."
_THOUSANDS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"


@dataclass
class Sheet(Columns):
    path: Path
    frame: pd.DataFrame  # as parsed, without empty rows
    as_typed: Callable[[str], pd.Series]  # a column's cells as text, before any parsing
    locate: Callable[[int], str]

    def __post_init__(self) -> None:
        self.names = list(self.frame.columns)

    @classmethod
    def of(cls, frame: pd.DataFrame, path: Path) -> "Sheet":
        """For data that comes typed, not as text."""
        return cls(path, frame, lambda name: frame[name].astype("string"), lambda row: f"row {row + 1}")

    def __len__(self) -> int:
        return len(self.frame)

    def place(self, row: int) -> str:
        return self.locate(row)

    def text(self, name: str) -> pd.Series:
        cells = self.as_typed(name).str.strip()
        return cells.mask(cells == "")

    def _table(self, kinds: Mapping[str, str | None]) -> Table:
        dtypes = dict(zip(self.names, self.frame.dtypes, strict=True))
        plain = [name for name, kind in kinds.items() if kind != "nominal" and dtypes[name].kind in "fiu"]
        table = Table.of(self.frame[plain])
        if np.isinf(table.values).any():
            return Table.of(self.columns(kinds))  # which names the cell
        others = {name: kind for name, kind in kinds.items() if name not in table.positions}
        return table.beside(Table.of(self.columns(others))).select(list(kinds)) if others else table

    def columns(self, kinds: Mapping[str, str | None]) -> pd.DataFrame:
        """Some columns, under the names asked for."""
        columns = {name: self.column(self.require(name), kind) for name, kind in kinds.items()}
        return pd.DataFrame(columns, self.frame.index)

    def column(self, name: str, kind: str | None = None) -> pd.Series:
        """Floats for a numeric column, text for a nominal one. Without a `kind`, the cells decide."""
        cells = self.frame[name]
        if kind in ("nominal", "any") or (kind is None and isinstance(cells.dtype, pd.CategoricalDtype)):
            return self._words(name)
        if cells.dtype.kind not in "fiu":
            words = self._words(name)
            cells = self._parse(name, words)
            stray = (cells.isna() & words.notna()).to_numpy()
            if stray.any() and kind is None and not _mostly_numbers(words):
                return self._in_one_case(name, words)
            if stray.any():
                row = int(stray.argmax())
                raise self.error(
                    row, name,
                    f"'{words.iloc[row]}' is not a number. Correct it or leave the cell empty; if the column "
                    f"holds categories, add `types: {{{name}: nominal}}` to the spec.",
                )  # fmt: skip
        numbers = cells.astype(np.float64)
        if (endless := np.isinf(numbers.to_numpy())).any():
            raise self.error(int(endless.argmax()), name, "the value is infinite. Correct it or leave the cell empty.")
        return numbers

    def _words(self, name: str) -> pd.Series:
        words = self.text(name)
        return words.mask(words.isin(MISSING_WORDS))

    def _in_one_case(self, name: str, words: pd.Series) -> pd.Series:
        """`Red` and `red` are probably one category, but `Co` and `CO` are two."""
        spellings = words.dropna().unique()
        counts = Counter(word.casefold() for word in spellings)
        if counts.keys() <= {*TRUE_WORDS, *FALSE_WORDS}:
            return words.str.casefold() if len(counts) < len(spellings) else words
        for folded, count in counts.items():
            if count > 1 and len(spellings) < len(words):
                first, second = [word for word in spellings if word.casefold() == folded][:2]
                raise self.error(
                    int((words == second).to_numpy().argmax()), name,
                    f"'{second}' and '{first}' differ only in letter case. Spell them alike; if they are two "
                    f"categories, add `types: {{{name}: nominal}}` to the spec.",
                )  # fmt: skip
        return words

    def _parse(self, name: str, words: pd.Series) -> pd.Series:
        words = words.str.replace("\N{MINUS SIGN}", "-")
        with_comma = words.str.fullmatch(_COMMA_NUMBER, na=False).to_numpy()
        if with_comma.any():
            points = words.str.fullmatch(r"[+-]?\d*\.\d+", na=False).any()
            if points or not self._has_decimal_commas or _looks_grouped(words, with_comma):
                row = int(with_comma.argmax())
                raise self.error(
                    row, name, f"the comma in '{words.iloc[row]}' could mark decimals or thousands. {_PLAIN_NUMBERS}"
                )
            words = words.str.replace(",", ".")
        readable = pd.to_numeric(words, errors="coerce").notna()
        return words.astype(object).where(readable, np.nan).astype(np.float64)

    @cached_property
    def _has_decimal_commas(self) -> bool:
        """Whether some number's comma cannot be a thousands separator."""
        decimal = re.compile(f"(?!{_THOUSANDS}$){_COMMA_NUMBER}")
        columns = (self.frame[name].dropna().unique() for name, dtype in self.frame.dtypes.items() if dtype.kind == "O")
        return any(decimal.fullmatch(str(cell).strip()) for column in columns for cell in column)

    def refuse_grouped_thousands(self, semicolons: bool) -> None:
        """Beside decimal commas, 1.234 may well mean 1234; between semicolons, so may 1.200 next to 850."""
        for name, dtype in self.frame.dtypes.items() if semicolons or self._has_decimal_commas else ():
            fractions = self.frame[name][self.frame[name] % 1 > 0] if dtype.kind == "f" else ()
            if len(fractions) and np.allclose(fractions, np.round(fractions, 3), 0, 1e-9):
                words = self._words(name)
                dotted = words.str.contains(".", regex=False, na=False)
                if words[dotted].str.fullmatch(_THOUSANDS).all() and (
                    self._has_decimal_commas or _looks_grouped(words, dotted)
                ):
                    raise self.error(
                        int(dotted.argmax()), name, f"the point could mark decimals or thousands. {_PLAIN_NUMBERS}"
                    )


def _mostly_numbers(words: pd.Series) -> bool:
    """By cells, or by distinct values where there are many; `<0.01` and `3%` are numbers that need correcting."""
    counts = words.value_counts()
    numbers = (
        counts.index.astype(str).str.fullmatch(f"{_DRESSED_NUMBER}|{_COMMA_NUMBER}")
        | pd.to_numeric(counts.index, errors="coerce").notna()
    )
    return bool(2 * counts[numbers].sum() >= counts.sum() or numbers.sum() >= max(5, 2 * (~numbers).sum()))


def _looks_grouped(words: pd.Series, marked: np.ndarray) -> bool:
    """Decimals are either all padded with zeros or none is, so 1,200 beside 850 is thousands."""
    grouped = words[marked].str.fullmatch(_THOUSANDS).all()
    return bool(grouped and words[marked].str.endswith("0").any() and words[~marked].notna().any())
