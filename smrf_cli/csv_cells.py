"""Spelling numbers and text as CSV, as pandas does but many times as fast."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic_core import to_json

# JSON has the shortest digits, as Python has, but outside this range it writes exponents in another way.
_PLAIN_FLOATS = (1e-4, 1e16)
# A table that ends in this many columns of floats keeps JSON's way, since a hierarchy has millions of tiny scores.
_MANY_FLOATS = 8
_PYTHON_CELLS = 2**14  # that are Python's objects at once, and so stay in the cache
_TEXT = pa.large_string()


def can_spell(frame: pd.DataFrame) -> bool:
    return bool(frame.size) and all(_sort_of(frame, position, dtype) for position, dtype in enumerate(frame.dtypes))


def spell_rows(frame: pd.DataFrame, escape: Callable[[object], object], separator: str) -> bytes:
    """`escape` sees the text that could be a formula."""
    pieces = list(_pieces(frame, escape, separator))
    if frame.shape[1] == 1:  # a blank line would be no row
        pieces = [pc.if_else(pc.equal(pieces[0], ""), _text('""'), pieces[0])]
    separated = [each for piece in pieces for each in (piece, _text(separator))]
    lines = pc.binary_join_element_wise(*separated[:-1], _text("\n"), _text(""))
    _, _, content = lines.buffers()
    return bytes(content[: pc.sum(pc.binary_length(lines)).as_py()])


def _sort_of(frame: pd.DataFrame, position: int, dtype: Any) -> str:
    """Empty for a column that is left to pandas."""
    if isinstance(dtype, np.dtype) and dtype.kind in "fi":
        return "integers" if dtype.kind == "i" else "floats" if dtype == np.float64 else ""
    if dtype.kind in "ib":
        return "words"
    values = dtype.categories if isinstance(dtype, pd.CategoricalDtype) else frame.iloc[:, position]
    return "words" if dtype.kind == "O" and pd.api.types.infer_dtype(values) == "string" else ""


def _pieces(frame: pd.DataFrame, escape: Callable[[object], object], separator: str) -> Iterator[pa.Array]:
    """Each row's text for each column of words, and for each run of columns of numbers."""
    kinds = "".join(dtype.kind for dtype in frame.dtypes)
    like_python = not kinds.rstrip("i").endswith("f" * _MANY_FLOATS)  # a tree's leaf follows its scores
    sorts = [_sort_of(frame, position, dtype) for position, dtype in enumerate(frame.dtypes)]
    for sort, run in groupby(range(len(sorts)), sorts.__getitem__):
        positions = list(run)
        if sort == "words":
            yield from (_words(frame.iloc[:, position], escape, separator) for position in positions)
        else:
            yield _numbers(frame.iloc[:, positions[0] : positions[-1] + 1].to_numpy(), like_python, separator)


def _numbers(values: np.ndarray, like_python: bool, separator: str) -> pa.Array:
    width = values.shape[1]
    step = max(_PYTHON_CELLS // width, 1)
    cells = b",".join(
        to_json(values[first : first + step].ravel().tolist())[1:-1] for first in range(0, len(values), step)
    )
    if np.isnan(values).any():
        cells = cells.replace(b"NaN", b"")
    # Each row's last comma becomes the mark at which Arrow splits.
    codes = np.frombuffer(bytearray(cells), np.uint8)
    commas = np.flatnonzero(codes == ord(","))
    codes[commas] = ord(separator)
    codes[commas[width - 1 :: width]] = ord("\n")
    whole = pa.LargeStringArray.from_buffers(1, pa.py_buffer(np.array([0, len(codes)], np.int64)), pa.py_buffer(codes))
    rows = pc.split_pattern(whole, "\n").flatten()
    if not like_python or values.dtype.kind == "i":
        return rows
    sizes = np.abs(values)
    least, most = _PLAIN_FLOATS
    is_odd = (((sizes < least) & (sizes > 0)) | (sizes >= most)).any(axis=1)
    odd_rows = [separator.join(map(repr, row)).replace("nan", "") for row in values[is_odd].tolist()]
    return _replaced(rows, is_odd, odd_rows)


def _words(column: pd.Series, escape: Callable[[object], object], separator: str) -> pa.Array:
    words = pa.array(column, from_pandas=True)
    if isinstance(words, pa.ChunkedArray):
        words = words.combine_chunks()
    if column.dtype.kind == "b":
        words = pc.if_else(words, "True", "False")
    if pa.types.is_dictionary(words.type):
        return _escaped(words.dictionary.cast(_TEXT), escape, separator).take(words.indices).fill_null("")
    words = words.cast(_TEXT).fill_null("")
    return _escaped(words, escape, separator) if column.dtype.kind == "O" else words


def _escaped(words: pa.Array, escape: Callable[[object], object], separator: str) -> pa.Array:
    is_suspect = np.asarray(pc.match_substring_regex(words, r"^['=@\t\r+-]"))
    words = _replaced(words, is_suspect, list(map(escape, words.filter(is_suspect).to_pylist())))
    needs_quotes = pc.match_substring_regex(words, f'[{separator}"\r\n]')
    if not pc.any(needs_quotes).as_py():
        return words
    quoted = pc.binary_join_element_wise(_text('"'), pc.replace_substring(words, '"', '""'), _text('"'), _text(""))
    return pc.if_else(needs_quotes, quoted, words)


def _replaced(words: pa.Array, where: np.ndarray, others: list[Any]) -> pa.Array:
    return pc.replace_with_mask(words, pa.array(where), pa.array(others, _TEXT)) if others else words


def _text(word: str) -> pa.Scalar:
    return pa.scalar(word, _TEXT)
