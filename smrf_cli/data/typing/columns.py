"""The rules that give a column its type and values, whatever its source, at training and prediction alike."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from smrf_cli.data.typing import dates, numbers
from smrf_cli.data.typing.booleans import BOOLEAN_LEVELS, TRUTHS, are_boolean, boolean_levels, truth_of
from smrf_cli.data.typing.categories import fold_spelling
from smrf_cli.data.typing.cells import NEVER_CATEGORIES, Cells, blank, flags, is_nested, is_string, matching
from smrf_cli.errors import Doubt

# A key is text that hardly repeats, or anything else that is of no use as a feature. It has no values.
ColumnKind = Literal["numeric", "boolean", "date", "time", "nominal", "key"]
# These limits are judgements, with no tuning on record.
LEAST_KEYS = 20  # distinct values, below which they prove nothing
KEY_SHARE = 0.95  # of cells that are distinct; a few rows may have been entered twice
MOST_NAMED_STRAYS = 30  # in one column's message
MOST_GRADES = 12  # distinct words, among which 4a and 5+ are rather categories than slips
_EXPECTED = {"numeric": "a number", "date": "a date", "time": "a time of day"}


class ColumnType(NamedTuple):
    """What a column has to be, because the spec says so or because it was so in training."""

    kind: ColumnKind
    levels: Sequence[str] | None = None  # in training; None if the spec declares it nominal


class Column(NamedTuple):
    kind: ColumnKind
    values: np.ndarray  # float64; NaN is missing, and a category is its place in `levels`
    levels: Sequence[str] = ()


_KEY = Column("key", np.empty(0))


def type_column(cells: Cells, wanted: ColumnType | None = None, keys_as_nominal: bool = True) -> Column:
    """Without a wanted type, a typed source decides, and in a text file the cells do."""
    if cells.witnesses and wanted and wanted.kind != "key":
        column = type_column(cells.after(cells.witnesses), wanted)
        return column._replace(values=column.values[len(cells.witnesses) :])
    if cells.written and numbers.point_may_group(cells.notation):
        cells = cells.as_written()
    if wanted is None:
        column = _guess(cells, keys_as_nominal)
    elif wanted.kind == "key":
        column = Column("numeric", np.full(len(cells), np.nan))
    elif wanted.kind in ("nominal", "boolean"):
        column = _categories(cells, category_words(cells, wanted))
    else:
        column = Column(wanted.kind, _ordered(cells, wanted.kind))
    if column.kind in dates.MICROSECONDS and (codes := cells.notation.missing_in(cells.name)):
        gaps = _values_of(cells, pa.array(codes), column.kind)
        return column._replace(values=np.where(np.isin(column.values, gaps), np.nan, column.values))
    return _checked(cells, column) if column.kind == "numeric" else column


def category_words(cells: Cells, wanted: ColumnType | None = None) -> pa.Array:
    """The words of a column's vocabulary as categories, with null for those that mean missing."""
    written = cells.vocabulary.words
    words = cells.known(written, None if cells.is_text else ())
    if wanted and wanted.levels is not None:
        levels = pa.array(wanted.levels, pa.string())
        for spelt in (cells.tidy(written), written):
            words = pc.if_else(pc.is_in(spelt, levels), spelt, words)
        words = _matched_by_value(cells, words, levels)
    elif wanted and cells.is_text and not matching(words.drop_null(), r"-?(0|[1-9]\d*)(\.\d+)?").all():
        words = cells.known(written, NEVER_CATEGORIES)  # NA is a continent; among plain numbers it is a gap
    if codes := cells.notation.missing_in(cells.name):
        folded = set(map(fold_spelling, codes))
        numeric = words.filter(matching(words, numbers.ANY_NUMBER)).to_pylist()
        gaps = pa.array([word for word in numeric if fold_spelling(word) in folded], pa.string())
        words = blank(words, pc.is_in(words, gaps))
    return words


def _matched_by_value(cells: Cells, words: pa.Array, levels: pa.Array) -> pa.Array:
    """Each source spells a moment in its own way, and a typed one keeps no spelling of a number.

    So a word that is no level becomes the only level of its value.
    """
    kinds: list[ColumnKind] = ["date", "time"]
    if _holds_numbers(cells.values.type) and not cells.written:
        kinds.append("numeric")
    for kind in kinds:
        unmatched = matching(words, r"[-\d].*") & ~flags(pc.is_in(words, levels))
        if unmatched.any():
            theirs = pd.Series(levels.to_pylist(), _values_of(cells, levels, kind), object)
            theirs = theirs[theirs.index.notna() & ~theirs.index.duplicated(keep=False)]
            found = theirs.reindex(np.where(unmatched, _values_of(cells, words, kind), np.nan))
            words = pc.coalesce(pa.array(found, pa.string(), from_pandas=True), words)
    return words


def _values_of(cells: Cells, words: pa.Array, kind: ColumnKind) -> np.ndarray:
    """NaN where a word is not of that kind, or is in doubt. The column's notation learns nothing from these."""
    aside = replace(cells, notation=replace(cells.notation, shown={}))
    with suppress(Doubt):
        if kind == "numeric":
            return numbers.parse_numbers(aside, words)
        return dates.parse_dates(aside, words) if kind == "date" else dates.parse_times(words)
    return np.full(len(words), np.nan)


def _guess(cells: Cells, keys_as_nominal: bool) -> Column:
    source = cells.values.type
    if is_nested(source) and not keys_as_nominal:
        return _KEY
    if _holds_numbers(source) or cells.values.null_count == len(cells):
        return Column("numeric", _ordered(cells, "numeric"))
    if temporal := dates.temporal_kind(source):
        return Column(temporal, dates.from_typed(cells.values))
    if pa.types.is_boolean(source):
        return Column("boolean", numbers.as_floats(cells.values), BOOLEAN_LEVELS)
    if cells.is_text and (plain := numbers.plain_numbers(cells)) is not None:
        return Column("numeric", plain)
    if is_string(source) and not cells.notation.missing_in(cells.name):
        if (days := dates.plain_dates(cells.values)) is not None:
            return Column("date", days)
        if not keys_as_nominal and _sample_shows_keys(cells):
            return _KEY
    words = category_words(cells)
    if is_string(source) and (ordered := _guess_ordered(cells)):
        return ordered
    known = flags(words.is_valid())
    may_be_key = not keys_as_nominal and known.sum() >= LEAST_KEYS
    if may_be_key and known.sum() >= KEY_SHARE * cells.vocabulary.counts[known].sum():
        return _KEY
    if cells.is_text and _are_truths(words):
        return _booleans(cells, words)
    if cells.is_text:
        _refuse_two_cases(cells, words)
    return _categories(cells, words)


def _sample_shows_keys(cells: Cells) -> bool:
    """Were a twentieth of n cells repeats, a sample of 20 sqrt(n) would hold 20 pairs, and none once in e^20."""
    size = 20 * math.isqrt(len(cells))
    if size > len(cells) / 10:
        return False
    chosen = np.zeros(len(cells), bool)
    chosen[np.random.default_rng(0).integers(len(cells), size=size)] = True
    sample = replace(cells, values=cells.values.filter(chosen))
    with suppress(Doubt):  # the whole column names the cells
        return len(sample.vocabulary.words) == len(sample) and _guess(sample, keys_as_nominal=False).kind == "key"
    return False


def _guess_ordered(cells: Cells) -> Column | None:
    """Frames and Parquet files often hold dates as text. Numbers as text are codes there, and stay categories."""
    vocabulary = cells.vocabulary
    words = cells.known(vocabulary.words)
    known = flags(words.is_valid())
    # Keys are many, so one test spares them the others: each type starts with a digit or a sign, or ends in a year.
    if not matching(words, r"[^\pL].*|\pL{3,9}\W.*\d{4}.*|(?i:inf|infinity)").any():
        return Column("numeric", np.full(len(cells), np.nan)) if cells.is_text and not known.any() else None
    if known.any() and dates.look_like_codes(words) and not cells.notation.options.date_order:
        return None
    readings: dict[ColumnKind, np.ndarray] = {}
    for kind in ("date", "time"):
        readings[kind] = dates.parse_dates(cells, words) if kind == "date" else dates.parse_times(words)
        if not (np.isnan(readings[kind]) & known).any():
            return Column(kind, vocabulary.spread(readings[kind]))
    if cells.is_text and not _are_truths(words) and numbers.mostly_numbers(words, vocabulary.counts):
        values = numbers.parse_numbers(cells, words)
        return Column("numeric", _without_strays(cells, words, values, "numeric", guessed=True))
    for kind, values in readings.items():
        if numbers.outnumber(~np.isnan(values), np.isnan(values) & known):
            return Column(kind, _without_strays(cells, words, values, kind, guessed=True))
    return None


def _ordered(cells: Cells, kind: ColumnKind) -> np.ndarray:
    source = cells.values.type
    if cells.values.null_count == len(cells):
        return np.full(len(cells), np.nan)
    if kind == "numeric" and (_holds_numbers(source) or pa.types.is_boolean(source)):
        # Through its digits, a decimal becomes the very float that a text file would give.
        return numbers.as_floats(cells.values.cast(pa.string()) if pa.types.is_decimal(source) else cells.values)
    if dates.temporal_kind(source) == kind:
        return dates.from_typed(cells.values)
    if kind == "numeric" and cells.is_text and (plain := numbers.plain_numbers(cells)) is not None:
        return plain
    words = cells.known(cells.vocabulary.words)
    if kind == "date":
        values = dates.parse_dates(cells, dates.with_dashes(words))
    elif kind == "time":
        values = dates.parse_times(words)
    elif _are_truths(words):
        values = np.array([word and truth_of(word) for word in words.to_pylist()], float)
    else:
        values = numbers.parse_numbers(cells, words)
    return _without_strays(cells, words, values, kind, guessed=False)


def _holds_numbers(source: pa.DataType) -> bool:
    return pa.types.is_integer(source) or pa.types.is_floating(source) or pa.types.is_decimal(source)


def _checked(cells: Cells, column: Column) -> Column:
    values = column.values
    if codes := cells.missing_numbers():
        values = np.where(np.isin(values, codes), np.nan, values)
    if (infinite := np.isinf(values)).any():
        row = int(infinite.argmax())
        message = "the value is infinite. Correct it, or list it under `missing:`."
        raise cells.doubt(row, message, missing=[{cells.name: [str(values[row])]}])
    return column._replace(values=values)


def _without_strays(cells: Cells, words: pa.Array, values: np.ndarray, kind: str, *, guessed: bool) -> np.ndarray:
    """Each row's value, unless some words could not be read. Then all of them are named."""
    vocabulary = cells.vocabulary
    strays = np.flatnonzero(np.isnan(values) & flags(words.is_valid()))
    if not len(strays):
        return vocabulary.spread(values)
    rows = np.flatnonzero(np.isin(vocabulary.codes, strays))
    first, *others = rows[:MOST_NAMED_STRAYS].tolist()

    def quoted(row: int) -> str:
        return repr(words[vocabulary.codes[row]].as_py()[:40])

    if not guessed and words.take(strays).to_pylist() == [cells.name]:
        raise cells.doubt(first, "the header is repeated here, as where files were joined. Remove each such line.")
    message = f"{quoted(first)} is not {_EXPECTED[kind]}"
    if others:
        message += f", nor {', '.join(f'{quoted(row)} ({cells.origin.place(row)})' for row in others)}"
    if len(rows) > MOST_NAMED_STRAYS:
        message += f", nor {len(rows) - MOST_NAMED_STRAYS:,} more cells"
    message += ". Correct such cells, or list their text under `missing:`"
    if guessed:
        message += f"; if the column holds categories, give `types: {{{cells.name}: nominal}}`"
    are_grades = len(words) <= MOST_GRADES and matching(words.take(strays), r"\d.*").all()
    if guessed and (are_grades or len(strays) > MOST_NAMED_STRAYS):
        raise cells.doubt(first, f"{message}.", types={cells.name: "nominal"})
    if len(strays) > MOST_NAMED_STRAYS:  # so many are no codes for a gap, and their list would fill the screen
        raise cells.doubt(first, f"{message}.")
    raise cells.doubt(first, f"{message}.", missing=[{cells.name: words.take(strays).to_pylist()}])


def _are_truths(words: pa.Array) -> bool:
    spelt = pc.unique(pc.utf8_lower(words[: 100 * len(TRUTHS)]).drop_null())
    return 0 < len(spelt) <= len(TRUTHS) and are_boolean(words.drop_null().to_pylist())


def _booleans(cells: Cells, words: pa.Array) -> Column:
    """Each truth takes its commonest spelling."""
    listed = words.to_pylist()
    order = np.argsort(-cells.vocabulary.counts, kind="stable") if len(listed) > 2 else range(len(listed))
    levels = boolean_levels([listed[place] for place in order if listed[place]])
    places = [None if word is None else list(levels).index(bool(truth_of(word))) for word in listed]
    return Column("boolean", cells.vocabulary.spread(np.array(places, float)), list(levels.values()))


def _categories(cells: Cells, words: pa.Array) -> Column:
    """The levels are those in use, sorted, so that neither the source nor the rows' order shows in them."""
    used = words
    if pa.types.is_dictionary(cells.values.type):
        used = blank(words, pa.array(cells.vocabulary.counts == 0))
    levels = pc.unique(used.drop_null()).sort()
    return Column("nominal", cells.vocabulary.spread(numbers.as_floats(pc.index_in(used, levels))), levels.to_pylist())


def _refuse_two_cases(cells: Cells, words: pa.Array) -> None:
    """`Red` and `red` are probably one category, but `Co` and `CO` are two."""
    spellings = pc.unique(words.drop_null()).to_pylist()
    for folded, count in Counter(word.casefold() for word in spellings).items():
        if count > 1 and cells.vocabulary.counts[flags(words.is_valid())].max() > 1:  # names may differ so
            first, second = [word for word in spellings if word.casefold() == folded][:2]
            row = cells.vocabulary.first_row(pc.index(words, second).as_py())
            finding = f"'{second}' and '{first}' differ only in letter case"
            remedy = f"Spell them alike; if they are two categories, give `types: {{{cells.name}: nominal}}`"
            raise cells.doubt(row, f"{finding}. {remedy}.", types={cells.name: "nominal"})
