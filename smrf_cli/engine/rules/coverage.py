"""The rows that rules cover, as the bits of whole numbers. A search tries thousands, which share their clauses."""

from collections.abc import Sequence

import numpy as np

from smrf_cli.engine.rules.terms import Clause, Columns, Rule


class Coverages:
    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._by_clause: dict[Clause, int] = {}
        self._every_row = _as_bits(np.ones(columns.rows, bool))

    def of(self, rule: Rule) -> int:
        covered = self._every_row
        for clause in rule.clauses:
            holds = self._by_clause.get(clause)
            if holds is None:
                holds = self._by_clause[clause] = _as_bits(clause.holds(self._columns))
            covered &= holds
        return covered

    def unpacked(self, coverages: Sequence[int]) -> np.ndarray:
        """(coverages, rows), of 0 and 1."""
        rows = self._columns.rows
        length = (rows + 7) // 8
        packed = np.frombuffer(b"".join(each.to_bytes(length) for each in coverages), np.uint8)
        return np.unpackbits(packed.reshape(len(coverages), length), axis=1, count=rows)


def _as_bits(marks: np.ndarray) -> int:
    return int.from_bytes(np.packbits(marks).tobytes())
