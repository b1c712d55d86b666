"""Numbers written as text, with either decimal mark and with thousands grouped or not."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from smrf_cli.data.typing.cells import Cells, Notation, blank, flags, matching

_OTHER_MARK = {".": ",", ",": "."}
_SPACING = "[ '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{RIGHT SINGLE QUOTATION MARK}]"
_SIGN = "[-+\N{MINUS SIGN}]?"
_WHOLE = rf"{_SIGN}\d+"
# By decimal mark.
_NUMBER = {
    mark: rf"{_SIGN}(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:[{other}]|{_SPACING})\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    rf"(?:[eE]{_SIGN}\d+)?|{_SIGN}(?i:inf|infinity)"
    for mark, other in _OTHER_MARK.items()
}
ANY_NUMBER = "|".join(_NUMBER.values())
# With a bound, a currency, a unit, or an accountant's marks for a negative number.
_DRESSED_NUMBER = "|".join(
    form.format(f"(?:{ANY_NUMBER})")
    for form in (r"[<>~≤≥$€£]=?\s*{}", r"{}\s*[-%€$£*]", r"\({}\)", r"-?\d+[.,]\d+ ?[\pL°µ/]+")
)
# These limits are judgements, with no tuning on record.
HEAD = 50  # cells that tell whether a quick way through a column is worth trying
LEAST_READABLE = 5  # distinct words of one type, before the others can be taken for slips


def as_floats(values: pa.ChunkedArray | pa.Array) -> np.ndarray:
    """Raises ArrowInvalid for text that is no plain number."""
    if len(values) > 20 * HEAD:
        values[:HEAD].cast(pa.float64(), safe=False)  # each cell that fails is slow, so a few go first
    return values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def marks_shown(words: pa.Array) -> tuple[set[str], set[str]]:
    """The decimal marks and the marks between thousands that some of the words prove."""
    fits = {mark: matching(words, pattern) for mark, pattern in _NUMBER.items()}
    proofs = {mark: words.filter(fits[mark] & ~fits[other]) for mark, other in _OTHER_MARK.items()}
    decimals = {mark for mark, proof in proofs.items() if len(proof)}
    return decimals, {_OTHER_MARK[mark] for mark in decimals if _holds(proofs[mark], _OTHER_MARK[mark]).any()}


def plain_numbers(cells: Cells) -> np.ndarray | None:
    """The quick way, for a column of ungrouped numbers and gaps. With None, `parse_numbers` decides."""
    words, notation = cells.values, cells.notation
    if not point_may_group(notation):
        with suppress(pa.ArrowInvalid):
            return as_floats(words)
    with suppress(pa.ArrowInvalid):
        head = cells.known(words[:HEAD])
        as_floats(pc.replace_substring(head, ",", "."))
        proven, _ = marks_shown(head)
        words = cells.known(words)
        if proven == {","} and not _holds(words, ".").any():
            numbers = as_floats(pc.replace_substring(words, ",", "."))
            notation.shown["decimal", cells.name] = ","
            return numbers
        if proven == {"."} or not point_may_group(notation) or not _holds(words, ".").any():
            return as_floats(words)
    return None


def mostly_numbers(words: pa.Array, counts: np.ndarray) -> bool:
    """By cells, or by distinct words where there are many; `<0.01` and `3%` are numbers that need correcting."""
    known = flags(words.is_valid())
    numbers = matching(words, f"{ANY_NUMBER}|{_DRESSED_NUMBER}")
    return bool(2 * counts[numbers].sum() >= counts[known].sum()) or outnumber(numbers, known & ~numbers)


def outnumber(readable: np.ndarray, others: np.ndarray) -> bool:
    """Whether so many distinct words are of one type that the others must be slips."""
    return bool(readable.sum() >= max(LEAST_READABLE, 2 * others.sum()))


def parse_numbers(cells: Cells, words: pa.Array) -> np.ndarray:
    """A number for each of a column's distinct words; NaN for a gap, and for a word that is none."""
    fits = {mark: matching(words, pattern) for mark, pattern in _NUMBER.items()}
    proofs = {mark: np.count_nonzero(fits[mark] & ~fits[other]) for mark, other in _OTHER_MARK.items()}
    marked = fits["."] & fits[","] & matching(words, ".*[.,].*")
    if any(proofs.values()):
        mark = max(proofs, key=lambda each: (proofs[each] > 0, each == cells.notation.options.decimal, proofs[each]))
        if not _holds(words.filter(fits[mark] & ~marked), _OTHER_MARK[mark]).any():
            # Among 1.5 and 2.25, one 4,000 may as well have been typed with the wrong mark.
            doubtful = marked & _holds(words, _OTHER_MARK[mark])
            mark = _settle_mark(cells, words, doubtful, likely=mark) if doubtful.any() else mark
        cells.notation.shown["decimal", cells.name] = mark
    else:
        mark = _settle_mark(cells, words, marked) if marked.any() else "."
    plain = pc.replace_substring_regex(blank(words, pa.array(~fits[mark])), f"[{_OTHER_MARK[mark]}]|{_SPACING}", "")
    return as_floats(pc.replace_substring(pc.replace_substring(plain, mark, "."), "\N{MINUS SIGN}", "-"))


def number_signs(words: pa.Array) -> list[np.ndarray]:
    """All that `parse_numbers` heeds of a word in choosing its column's decimal mark."""
    fits = [matching(words, pattern) for pattern in _NUMBER.values()]
    return [*fits, *(_holds(words, mark) for mark in _OTHER_MARK), matching(words, ".*0"), matching(words, _WHOLE)]


def _settle_mark(cells: Cells, words: pa.Array, marked: np.ndarray, likely: str | None = None) -> str:
    """The decimal mark, for words such as 1.234 or 1,234. `likely` is the one that the column's others show."""
    notation = cells.notation
    first = int(marked.argmax())
    seen = "." if "." in words[first].as_py() else ","
    other = _OTHER_MARK[seen]
    if notation.options.decimal:
        return likely or notation.options.decimal
    if seen in notation.grouping_marks:
        return other
    # Decimals are either all padded with zeros or none is, so 1,200 beside 850 is thousands.
    looks_grouped = matching(words.filter(marked), ".*0").any() and matching(words, _WHOLE).any()
    usual = notation.usual.get("decimal")
    if seen == ".":
        in_doubt = "," in notation.decimal_marks or (notation.separator == ";" and looks_grouped)
        in_doubt |= usual == "," and notation.separator != "," and not notation.decimal_marks
    else:
        in_doubt = "," not in notation.decimal_marks or looks_grouped
    if not in_doubt and not likely:
        return seen
    if usual and likely in (None, usual):
        return usual
    if not likely and looks_grouped:
        likely = other
    elif not likely:
        likely = "," if "," in notation.decimal_marks or notation.separator == ";" else "."
    finding = f"the '{seen}' in '{words[first]}' could mark decimals or thousands"
    remedy = f'Name the decimal mark, with `decimal: "{likely}"` or `decimal: "{_OTHER_MARK[likely]}"`'
    raise cells.doubt(cells.vocabulary.first_row(first), f"{finding}. {remedy}.", decimal=likely)


def point_may_group(notation: Notation) -> bool:
    commas = "," in (notation.options.decimal, notation.usual.get("decimal"), *notation.decimal_marks)
    return commas or notation.separator == ";"


def _holds(words: pa.Array, mark: str) -> np.ndarray:
    return flags(pc.match_substring(words, mark))
