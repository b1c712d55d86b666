"""An ARFF file's rows."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from smrf_cli.data.formats.arff.header import Attribute, split_values, unquote
from smrf_cli.errors import InputError, suggest

_WEIGHT = re.compile(r",\s*\{\s*([^{}\s]+)\s*\}$")
_SPARSE_CELL = re.compile(
    r"""\s*+(\d{1,9})\s++('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\[[^\]]*+\]|[^,'"\s][^,]*+)\s*+(?:,|$)"""
)
_PLAIN_SPARSE = re.compile(r"""\{(?: *+\d{1,9} ++[^,'"\[\]{}\s]++ *+(?:,|(?=\})))*+\}""")
CODED = ("numeric", "nominal")


@dataclass
class Body:
    numbers: np.ndarray | sparse.csr_array  # (rows, attributes): numbers and levels' codes
    texts: dict[int, list[str]]  # by position, for the attributes of other kinds
    weights: np.ndarray | None


@dataclass
class BodyParser:
    path: Path
    attributes: list[Attribute]
    lines: Sequence[int]  # of each row

    def parse(self, rows: list[str], first_index: int = 0) -> Body:
        weights = self._strip_weights(rows)
        if not any(row.startswith("{") for row in rows):
            return Body(*(self._quickly(rows) or self._dense(rows)), weights)
        cells = self._sparse_cells(rows, first_index)
        try:
            return Body(*self._sparse(len(rows), cells[0], cells[1] - first_index, cells[2], first_index), weights)
        except InputError as error:
            try:
                self._sparse(len(rows), cells[0], cells[1] - (1 - first_index), cells[2], 1 - first_index)
            except InputError:
                raise error from None
            raise InputError(
                f"{str(error).partition(': ')[0]}: the sparse rows fit only if their indices count from "
                f"{'0, as in Weka' if first_index else '1, as in Clus'}. "
                f"Give the data set `sparse_index: {1 - first_index}`."
            ) from None

    def _error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {message}.")

    def _strip_weights(self, rows: list[str]) -> np.ndarray | None:
        weights = np.ones(len(rows))
        for row, text in enumerate(rows):
            if text.endswith("}") and (match := _WEIGHT.search(text, max(len(text) - 60, 0))):
                rows[row], weights[row] = text[: match.start()].rstrip(), pd.to_numeric(match[1], errors="coerce")
                if not 0 <= weights[row] < np.inf:
                    raise self._error(row, f"the row's weight is '{match[1]}'. Give a number from 0 up")
        return weights if (weights != 1).any() else None

    def _quickly(self, rows: list[str]) -> tuple[np.ndarray, dict[int, list[str]]] | None:
        """Plain rows go through pandas. On any doubt, `_dense` takes over and names the fault."""
        text = "\n".join(rows)
        if any(mark in text for mark in "'\"[%") or any(row.count(",") != len(self.attributes) - 1 for row in rows):
            return None
        numeric = [position for position, each in enumerate(self.attributes) if each.kind == "numeric"]
        types = {position: float if each.kind == "numeric" else object for position, each in enumerate(self.attributes)}
        try:
            frame = pd.read_csv(
                io.BytesIO(text.encode()), header=None, dtype=types, na_values=["?"], keep_default_na=False,
                skipinitialspace=True, quoting=csv.QUOTE_NONE,
            )  # fmt: skip
        except ValueError:
            return None
        numbers = np.zeros(frame.shape)
        numbers[:, numeric] = frame[numeric].to_numpy()
        if len(frame) != len(rows) or np.isinf(numbers).any():
            return None
        others = np.setdiff1d(np.arange(len(self.attributes)), numeric)
        return self._fill(numbers, others, frame[others].to_numpy(object, na_value="?"))

    def _dense(self, rows: list[str]) -> tuple[np.ndarray, dict[int, list[str]]]:
        tokens = np.array([self._tokens(row, text) for row, text in enumerate(rows)], object)
        return self._fill(np.zeros(tokens.shape), np.arange(tokens.shape[1]), tokens)

    def _fill(
        self, numbers: np.ndarray, columns: np.ndarray, tokens: np.ndarray
    ) -> tuple[np.ndarray, dict[int, list[str]]]:
        cells = np.repeat(np.arange(len(tokens)), len(columns)), np.tile(columns, len(tokens)), tokens.ravel()
        numbers[:, columns] = self._convert(*cells).reshape(tokens.shape)
        return numbers, self._texts(len(tokens), *cells)

    def _tokens(self, row: int, text: str) -> list[str]:
        try:
            tokens = split_values(text)
        except ValueError as error:
            raise self._error(row, str(error)) from None
        if len(tokens) == 1 and len(self.attributes) > 1:
            tokens = text.split()  # Weka also accepts tabs and spaces
        if len(tokens) == len(self.attributes) + 1 and not tokens[-1]:
            tokens.pop()
        if len(tokens) != len(self.attributes):
            raise self._error(
                row, f"the row has {len(tokens)} values for {len(self.attributes)} attributes. Give each one, or ?"
            )
        return tokens

    def _sparse_cells(self, rows: list[str], first_index: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each stored cell's row, index as written, and token."""
        pairs = []
        for row, text in enumerate(rows):
            if _PLAIN_SPARSE.fullmatch(text):
                pairs.append(text[1:-1].replace(",", " ").split())
            elif not text.startswith("{"):
                pairs.append(
                    [each for pair in enumerate(self._tokens(row, text), first_index) for each in map(str, pair)]
                )
            else:
                inside, at, found = text[1 : text.rfind("}")].strip(), 0, []
                while match := _SPARSE_CELL.match(inside, at):
                    found += [match[1], match[2].strip()]
                    at = match.end()
                if at < len(inside) or text.rpartition("}")[2].strip()[:1] not in ("", "%"):
                    raise self._error(row, "the sparse row is malformed. Write it like {0 1.5, 7 red}")
                pairs.append(found)
        flat = np.array(list(chain.from_iterable(pairs)), object)
        codes, written = pd.factorize(flat[::2])
        return (
            np.repeat(np.arange(len(rows)), [len(each) // 2 for each in pairs]),
            written.astype(np.int64)[codes],
            flat[1::2],
        )

    def _sparse(
        self, count: int, rows: np.ndarray, columns: np.ndarray, tokens: np.ndarray, first_index: int
    ) -> tuple[sparse.csr_array, dict[int, list[str]]]:
        width = len(self.attributes)
        if len(outside := np.flatnonzero((columns < 0) | (columns >= width))):
            index = columns[outside[0]] + first_index
            raise self._error(rows[outside[0]], f"index {index} is out of range for {width} attributes. Correct it")
        keys = np.sort(rows * width + columns)
        if len(twice := keys[1:][keys[1:] == keys[:-1]]):
            raise self._error(twice[0] // width, f"index {twice[0] % width + first_index} is given twice. Keep one")
        # An omitted cell is 0, which for a nominal attribute is its first level.
        numbers = sparse.csr_array((self._convert(rows, columns, tokens), (rows, columns)), (count, width))
        numbers.eliminate_zeros()
        return numbers, self._texts(count, rows, columns, tokens)

    def _convert(self, rows: np.ndarray, columns: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        """Each cell's number or code. Every distinct token is read once."""
        codes, distinct = pd.factorize(tokens)
        stripped = [token.strip() for token in distinct]
        words, gaps = list(map(unquote, stripped)), np.array([token == "?" for token in stripped], bool)
        kinds = np.array([each.kind for each in self.attributes])
        numeric, nominal = (kinds == "numeric")[columns], (kinds == "nominal")[columns]
        values = np.zeros(len(codes))
        if numeric.any():
            values[numeric] = pd.to_numeric(pd.Series(words, dtype=object), errors="coerce").to_numpy(float)[
                codes[numeric]
            ]
            gaps_too = gaps | np.array([word.lower() == "nan" for word in words], bool)
        else:
            gaps_too = gaps
        places, pairs = pd.factorize(columns[nominal] * len(words) + codes[nominal])
        levels = [{level: code for code, level in enumerate(each.items)} for each in self.attributes]
        found = [levels[pair // len(words)].get(words[pair % len(words)], np.nan) for pair in pairs.tolist()]
        values[nominal] = np.array(found, float)[places]
        if len(bad := np.flatnonzero(~np.isfinite(values) & ~np.where(numeric, gaps_too[codes], gaps[codes]))):
            attribute, word = self.attributes[columns[bad[0]]], words[codes[bad[0]]][:40]
            advice = (
                suggest(word, attribute.items) if attribute.items else "Give a finite number, or ? if it is missing."
            )
            raise self._error(
                rows[bad[0]], f"'{word}' is no value of the attribute '{attribute.name}'. {advice}".removesuffix(".")
            )
        return values

    def _texts(self, count: int, rows: np.ndarray, columns: np.ndarray, tokens: np.ndarray) -> dict[int, list[str]]:
        texts = {position: [""] * count for position, each in enumerate(self.attributes) if each.kind not in CODED}
        for cell in np.flatnonzero(np.isin(columns, list(texts))).tolist():
            texts[columns[cell]][rows[cell]] = unquote(tokens[cell].strip())
        return texts
