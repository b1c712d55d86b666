"""Dates, held as days since 1970 in UTC, and times of day or durations, held as hours."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import combinations_with_replacement
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from smrf_cli.data.typing.cells import Cells, blank, flags, matching
from smrf_cli.errors import Doubt

Temporal = Literal["date", "time"]
MICROSECONDS: dict[str, float] = {"date": 86_400e6, "time": 3_600e6}  # in a unit

_CLOCK = (
    r"(?:(?P<days>-?\d+) days?,? \+?)?(?P<hours>\d{1,4})"
    r"(?:[:.](?P<minutes>[0-5]\d)(?:[:.](?P<seconds>[0-5]\d(?:\.\d+)?))?)?"
    r" ?(?P<half>[AaPp]\.?[Mm]\.?)?"
)
_TIME = (
    r"(?:-?\d+ days?,? \+?)?\d{1,4}(?::\d\d(?::\d\d(?:\.\d+)?)?|\.\d\d\.\d\d)(?: ?[AaPp]\.?[Mm]\.?)?|\d\d? ?[AaPp][Mm]"
)
_MONTH = (
    r"(?i:jan(?:uary?)?|feb(?:ruary?)?|mar(?:ch)?|apr(?:il)?|may|jun[ei]?|jul[yi]?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = "|".join(
    [
        r"\d{4}[-/.]\d\d?[-/.]\d\d?",
        r"\d\d?[-/.]\d\d?[-/.]\d{4}",
        r"\d\d?/\d\d?/\d\d|\d\d?\.\d\d?\.\d\d|\d\d-\d\d-\d\d",
        r"(?:19|20)\d\d-\d\d",
        rf"(?:\d\d?\.?[- /]?)?{_MONTH},?[- /]?\d{{4}}|\d\d?[- /]{_MONTH}[- /]\d\d",
        rf"{_MONTH} \d\d?,? \d{{4}}|\d{{4}}[- ]{_MONTH}[- ]\d\d?",
    ]
)
_DASHED_SHORT = r"\d\d-\d\d-\d\d"
_ZONE = r"(?P<named>Z|[A-Z]{3,4})|(?P<zone>[+-]\d\d)(?::?(?P<part>\d\d))?"
_MOMENT = rf"^(?P<day>{_DAY})(?:(?:T|,? +)(?P<time>{_TIME})(?: ?(?:{_ZONE}))?)?$"
# Hours east of Greenwich. CST, IST and others name several zones.
_ZONES = {"": 0, "Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONES |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "JST": 9, "AEST": 10, "AEDT": 11}
# Both are judgements, with no tuning on record.
FIRST_SHORT_YEAR = 1940  # of the hundred that two digits stand for
EDGE_YEARS = 10  # at each end of that hundred; a column that has both ends is in doubt
# For days whose parts are joined by dashes, and whose months are cut to three letters.
_CLEAR_FORMATS = ("%Y-%m-%d", "%Y-%m", "%d-%b-%Y", "%d-%b-%y", "%b-%d-%Y", "%Y-%b-%d", "%b-%Y")
_ORDERED_FORMATS = {"dmy": ("%d-%m-%Y", "%d-%m-%y"), "mdy": ("%m-%d-%Y", "%m-%d-%y"), "ymd": ("%y-%m-%d",)}


def temporal_kind(kind: pa.DataType) -> Temporal | None:
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return "date"
    return "time" if pa.types.is_time(kind) or pa.types.is_duration(kind) else None


def from_typed(values: pa.ChunkedArray | pa.Array) -> np.ndarray:
    kind = values.type
    if pa.types.is_time(kind):
        precise = pa.time64("us")
    else:
        precise = pa.duration("us") if pa.types.is_duration(kind) else pa.timestamp("us", getattr(kind, "tz", None))
    ticks = values.cast(precise, safe=False).cast(pa.int64()).cast(pa.float64(), safe=False)
    return ticks.to_numpy(zero_copy_only=False) / MICROSECONDS[str(temporal_kind(kind))]


def to_typed(values: np.ndarray, kind: str, unit: Literal["us", "s"] = "us") -> np.ndarray:
    """As numpy's dates or durations, rounded to the unit."""
    ticks = np.round(values * MICROSECONDS[kind] / (1e6 if unit == "s" else 1))
    return ticks.astype(f"{'datetime64' if kind == 'date' else 'timedelta64'}[{unit}]")


def moment_text(value: float, kind: str) -> str:
    """To the second that is not after it, without the parts that are zero."""
    seconds = int(np.floor(value * MICROSECONDS[kind] / 1e6 + 1e-3))
    if kind == "date":
        return str(np.datetime64(seconds, "s")).replace("T", " ").removesuffix(" 00:00:00").removesuffix(":00")
    minutes, seconds_left = divmod(abs(seconds), 60)
    return f"{'-' * (seconds < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds_left:02}".removesuffix(":00")


def parse_times(words: pa.Array) -> np.ndarray:
    """Hours for each word; NaN for a gap, and for a word that is no time."""
    return _clock_microseconds(blank(words, pa.array(~matching(words, _TIME)))) / MICROSECONDS["time"]


def plain_dates(words: pa.ChunkedArray | pa.Array) -> np.ndarray | None:
    """The quick way, for ISO 8601 without zones. A few words go first, since each that fails is slow."""
    with suppress(pa.ArrowInvalid):
        words[:20].cast(pa.timestamp("us"))
        return from_typed(words.cast(pa.timestamp("us")))
    return None


def with_dashes(words: pa.Array) -> pa.Array:
    """In a column that is known to hold dates, 20240131 is one."""
    return pc.replace_substring_regex(words, r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3")


def look_like_codes(words: pa.Array) -> bool:
    """Versions such as 1.2.10, or seasons such as 2011-12, which could pass for dates."""
    known = words.drop_null()
    if matching(known, r"(?:\d|1[0-2])\.\d\d?\.\d\d?").all():
        return not matching(known, r"\d\d\.\d\d\.\d\d").all()
    is_yearly = matching(known, r"\d{4}-\d\d").all()
    return bool(is_yearly) and all((int(word[:4]) + 1) % 100 == int(word[5:]) for word in known.to_pylist())


def parse_dates(cells: Cells, words: pa.Array) -> np.ndarray:
    """Days for each of a column's distinct words; NaN for a gap, and for a word that is no date."""
    if (days := plain_dates(words)) is not None:
        return days
    dated = np.flatnonzero(look_like_dates(words))
    days = np.full(len(words), np.nan)
    if len(dated):
        parts = pc.extract_regex(words.take(dated), _MOMENT)
        encoded = parts.field("day").dictionary_encode()
        whole_days = _parse_days(cells, words, encoded.dictionary.to_pylist())[encoded.indices.to_numpy()]
        clock = _clock_microseconds(pc.replace_substring_regex(parts.field("time"), "^$", "0"))
        zone = _numbers(parts, "zone") + _named_zones(cells, words, parts.field("named"))
        offset = (zone + np.copysign(_numbers(parts, "part"), _numbers(parts, "zone")) / 60) * MICROSECONDS["time"]
        days[dated] = (whole_days * MICROSECONDS["date"] + clock - offset) / MICROSECONDS["date"]
    return days


def _named_zones(cells: Cells, words: pa.Array, names: pa.Array) -> np.ndarray:
    encoded = names.dictionary_encode()
    for name in sorted(set(encoded.dictionary.to_pylist()) - _ZONES.keys()):
        raise _not_a_date(cells, pc.ends_with(words, name), f"the time zone {name} is unclear. Write it like +02:00")
    return np.array([_ZONES[name] for name in encoded.dictionary.to_pylist()])[encoded.indices.to_numpy()]


def _not_a_date(cells: Cells, at_fault: pa.Array, message: str) -> Doubt:
    row = cells.vocabulary.first_row(pc.index(at_fault, True).as_py())
    remedy = f"if the column holds categories, give `types: {{{cells.name}: nominal}}`"
    return cells.doubt(row, f"{message}; {remedy}.", types={cells.name: "nominal"})


def _clock_microseconds(words: pa.Array) -> np.ndarray:
    parts = pc.extract_regex(words, f"^{_CLOCK}$")
    hours, half = _numbers(parts, "hours"), parts.field("half")
    hours = np.where(matching(half, ".+"), hours % 12 + 12 * matching(half, "[Pp].*"), hours)
    minutes = (24 * _numbers(parts, "days") + hours) * 60 + _numbers(parts, "minutes")
    seconds = minutes * 60 + _numbers(parts, "seconds")
    return np.where(np.asarray(parts.is_valid()), np.round(seconds * 1e6), np.nan)


def _numbers(parts: pa.StructArray, name: str) -> np.ndarray:
    """0 where the part is absent."""
    digits = parts.field(name)
    return blank(digits, pc.equal(digits, "")).cast(pa.float64()).fill_null(0).to_numpy()


def date_signs(words: pa.Array) -> list[np.ndarray]:
    """All that `parse_dates` heeds of a word in choosing its column's order of parts, or in refusing the column."""
    parts = pc.extract_regex(words, _MOMENT)
    encoded = parts.field("day").dictionary_encode()
    days = encoded.dictionary.to_pylist()
    readings = list(_by_order(days, _ORDERED_FORMATS).values())
    by_day = [matching(encoded.dictionary, pattern) for pattern in (_DASHED_SHORT, r".*\..*")]
    by_day += [one == other for one, other in combinations_with_replacement(readings, 2)]  # with itself: it fits
    by_day += [edge for reading in readings for edge in _century_edges(days, reading)]
    is_zone_known = flags(pc.is_in(parts.field("named"), pa.array(_ZONES)))
    return [is_zone_known, *(sign[encoded.indices.to_numpy()] for sign in by_day)]


def look_like_dates(words: pa.Array) -> np.ndarray:
    return matching(words, _MOMENT)


def _by_order(days: list[str], orders: Iterable[str]) -> dict[str, np.ndarray]:
    dashed = pd.Series(["-".join(re.findall(r"\d+|(?<![a-zA-Z])[a-zA-Z]{3}", day)) for day in days], dtype=object)
    return {order: _first_fit(dashed, (*_CLEAR_FORMATS, *_ORDERED_FORMATS[order])) for order in orders}


def _parse_days(cells: Cells, words: pa.Array, days: list[str]) -> np.ndarray:
    notation = cells.notation
    given, usual = notation.options.date_order, notation.usual.get("date_order")
    # A year of two digits hardly ever comes first, except between dashes.
    year_first = "ymd" in (given, usual) or any(re.fullmatch(_DASHED_SHORT, day) for day in days)
    by_order = _by_order(days, ["dmy", "mdy", "ymd"] if year_first else ["dmy", "mdy"])
    if all(np.array_equal(by_order["dmy"], each, equal_nan=True) for each in by_order.values()):
        return _in_one_century(cells, words, days, by_order["dmy"])
    fewest_misfits = min(np.isnan(each).sum() for each in by_order.values())
    fitting = {order: each for order, each in by_order.items() if np.isnan(each).sum() == fewest_misfits}
    unclear = np.array(days)[np.ptp(list(fitting.values()), axis=0) > 0].tolist()
    if given:
        order: str = given
    elif not unclear or ("dmy" in fitting and all("." in day for day in unclear)):  # with dots, the day comes first
        order = next(iter(fitting))
    elif usual in fitting:
        order = usual
    else:
        raise _order_doubt(cells, words, unclear[0], fitting)
    notation.shown["date_order", cells.name] = order
    return _in_one_century(cells, words, days, by_order[order])


def _first_fit(dashed: pd.Series, formats: tuple[str, ...]) -> np.ndarray:
    days = np.full(len(dashed), np.nan)
    for form in formats:
        unread = np.isnan(days)
        parsed = pd.to_datetime(dashed[unread], format=form, errors="coerce")
        if "%y" in form:
            parsed = parsed.mask(parsed.dt.year >= FIRST_SHORT_YEAR + 100, parsed - pd.DateOffset(years=100))
        days[unread] = from_typed(pa.array(parsed))
    return days


def _century_edges(written: list[str], days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which years of two digits lie early in their hundred, and which late."""
    is_short = np.array([not re.search(r"\d{4}", day) for day in written], bool)
    years_in = 1970 + days / 365.25 - FIRST_SHORT_YEAR
    return is_short & (years_in < EDGE_YEARS), is_short & (years_in > 100 - EDGE_YEARS)


def _in_one_century(cells: Cells, words: pa.Array, written: list[str], days: np.ndarray) -> np.ndarray:
    """Years of two digits at both ends of their hundred are more likely neighbours."""
    early, late = _century_edges(written, days)
    if early.any() and late.any():
        day = written[int(late.argmax())]
        raise _not_a_date(cells, pc.starts_with(words, day), f"the century of '{day}' is unclear. Write years in full")
    return days


def _order_doubt(cells: Cells, words: pa.Array, day: str, by_order: dict[str, np.ndarray]) -> Doubt:
    # The wrong order scatters neighbouring days over the year.
    likely = min(by_order, key=lambda order: np.nansum(np.abs(np.diff(by_order[order]))))
    row = cells.vocabulary.first_row(pc.index(pc.starts_with(words, day), True).as_py())
    parts = " or ".join({"d": "the day", "m": "the month", "y": "the year"}[order[0]] for order in by_order)
    keys = " or ".join(f"`date_order: {order}`" for order in by_order)
    remedy = f"Say which, with {keys}, or write dates like 2024-01-31"
    return cells.doubt(row, f"in '{day}', either {parts} could come first. {remedy}.", date_order=likely)
