"""Typing a column block by block, with the result that all of it at once would give.

A column's decimal mark and its order of dates, and whether it is refused, depend on which sorts of words it holds: one
`13/02/2024` settles every `01/02/2024`. So the first word of each sort is kept as a witness, and each block is typed
together with them all.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from smrf_cli.data.typing import dates, numbers
from smrf_cli.data.typing.booleans import TRUTHS
from smrf_cli.data.typing.cells import Cells, Origin, flags, is_string
from smrf_cli.data.typing.columns import MOST_NAMED_STRAYS, ColumnType, category_words

UNCLEAR = "?"


def plain_mark(cells: Cells, wanted: ColumnType) -> str:
    """The decimal mark under which the block reads plainly, or `UNCLEAR`. Where no mark matters, it is a point.

    A column needs no witnesses if all its blocks have the same.
    """
    if cells.written and wanted.kind == "numeric" and not numbers.point_may_group(cells.notation):
        return "."
    if wanted.kind in ("nominal", "boolean"):
        is_plain = not dates.look_like_dates(pa.array(wanted.levels or [], pa.string())).any()
        return "." if is_plain or not _holds_words(cells) else UNCLEAR
    if not _holds_words(cells):
        return "."
    if wanted.kind == "numeric" and cells.is_text:
        aside = replace(cells.as_written(), notation=replace(cells.notation, shown={}))
        if numbers.plain_numbers(aside) is not None:
            return aside.notation.shown.get(("decimal", cells.name), ".")
    if wanted.kind == "date" and dates.plain_dates(cells.known(cells.vocabulary.words)) is not None:
        return "."
    return UNCLEAR


def _holds_words(cells: Cells) -> bool:
    kind = cells.values.type
    return bool(cells.written) or is_string(kind) or pa.types.is_dictionary(kind)


class Witnesses:
    """Of one column."""

    def __init__(self, wanted: ColumnType) -> None:
        self._wanted = wanted
        self._sorts: set[bytes] = set()
        self._strays = 0  # several are kept, since a refusal names them
        self._words: list[str] = []
        self._places: list[str] = []
        self.cells: Cells | None = None

    def hear(self, cells: Cells) -> None:
        """The column's next block."""
        if not _holds_words(cells):
            return
        vocabulary = cells.vocabulary
        is_nominal = self._wanted.kind in ("nominal", "boolean")
        words = category_words(cells, self._wanted) if is_nominal else cells.known(vocabulary.words)
        if is_nominal:  # matching has respelt them
            words = pc.if_else(words.is_valid(), cells.tidy(vocabulary.words), words)
        used = np.flatnonzero(flags(words.is_valid()) & (vocabulary.counts > 0))
        if not len(used):
            return
        is_readable, signs = self._signs(words.take(used))
        sorts = np.packbits(np.column_stack([is_readable, *signs]), axis=1)
        _, firsts = np.unique(sorts.view(f"V{sorts.shape[1]}"), return_index=True)
        chosen = {first for first in firsts.tolist() if sorts[first].tobytes() not in self._sorts}
        self._sorts.update(sorts[first].tobytes() for first in chosen)
        if not is_nominal:
            chosen.update(np.flatnonzero(~is_readable)[: max(MOST_NAMED_STRAYS // 2 - self._strays, 0)].tolist())
        for row in sorted(vocabulary.first_row(used[place]) for place in chosen):
            word = vocabulary.words[vocabulary.codes[row]].as_py()
            if word not in self._words:
                self._words.append(word)
                self._places.append(cells.origin.place(row))
                self._strays += not is_readable[np.searchsorted(used, vocabulary.codes[row])]
        origin = Origin(cells.origin.path, self._places.__getitem__)
        values = pa.chunked_array([pa.array(self._words, pa.string())])
        self.cells = Cells(cells.name, values, origin, cells.notation, cells.is_text)

    def _signs(self, words: pa.Array) -> tuple[np.ndarray, list[np.ndarray]]:
        """Which words could be of the wanted kind, and what else tells their sorts apart."""
        kind = self._wanted.kind
        if kind == "time":
            return ~np.isnan(dates.parse_times(words)), []
        if kind == "numeric":
            truths = numbers.as_floats(pc.index_in(pc.utf8_lower(words), pa.array(TRUTHS)))
            by_point, by_comma, *others = numbers.number_signs(words)
            return by_point | by_comma, [by_point, by_comma, *others, *(truths == each for each in range(len(TRUTHS)))]
        words = dates.with_dashes(words) if kind == "date" else words
        return dates.look_like_dates(words), dates.date_signs(words)
