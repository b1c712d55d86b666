"""From the forests' ranks to the codes and slots that histograms are made of."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from smrf_cli.engine.boosting.kernels.layout import FEATURE, NONE, SLOT_BITS, SLOTS, Bins
from smrf_cli.engine.pct.kernels.layout import Ranks
from smrf_cli.engine.threads import Threads

CODES = SLOTS * SLOTS  # of a numeric feature, at most
MOST_LEVELS = 4096  # of a nominal feature; rarer ones count as missing
OMITTED_SHARE = 0.6  # of the rows, from which leaving their slot out of the sums pays for rows of unequal length
TRANSPOSED_ROWS = 4096  # at once, within the cache


class _Column(NamedTuple):
    feature: int
    codes: np.ndarray
    rows: np.ndarray  # of those, if the column is sparse
    edges: np.ndarray
    shift: int
    omitted_slot: int
    omitted_code: int

    @property
    def slots(self) -> int:
        return len(self.edges) >> self.shift


def bin_features(ranks: Ranks, rows: np.ndarray, least_rows: float, threads: Threads) -> Bins:
    """Of some rows. A feature is left out unless `least_rows` of them differ from its commonest value."""
    is_sparse = bool(len(ranks.row_starts))
    if is_sparse:
        cells = ranks.sparse + 1, ranks.columns.astype(np.int64), ranks.row_starts  # no rank may pass for a blank
        by_feature = sparse.csr_array(cells, (ranks.rows, len(ranks.nominal)))[rows].tocsc()

    def code_column(feature: int) -> _Column | None:
        if not is_sparse:
            found = ranks.by_feature.reshape(-1, ranks.rows)[feature]
            return _code(ranks, feature, found[rows], np.zeros(0, np.uint32), len(rows), least_rows)
        span = slice(*by_feature.indptr[feature : feature + 2])
        return _code(ranks, feature, by_feature.data[span] - 1, by_feature.indices[span], len(rows), least_rows)

    listed = np.diff(by_feature.indptr) if is_sparse else np.full(len(ranks.nominal), len(rows))
    candidates = np.flatnonzero(listed >= least_rows).tolist()
    columns = [column for column in threads.map(code_column, candidates) if column]
    features = _describe(columns, ranks.nominal)
    codes = np.concatenate([np.zeros(0, np.uint16), *(column.codes for column in columns)])
    code_rows = np.concatenate([np.zeros(0, np.uint32), *(column.rows.astype(np.uint32) for column in columns)])
    edges = np.concatenate([np.zeros(0), *(column.edges for column in columns)])
    if is_sparse:
        row_starts, slots = _sparse_slots(features, codes, code_rows, len(rows))
    else:
        row_starts, slots = _dense_slots(features, codes.reshape(len(columns), len(rows)), threads)
    return Bins(features, row_starts, slots, codes, code_rows, edges)


def slot_count(features: np.ndarray) -> int:
    return int((features["slots"] + 1).sum())


def _code(
    ranks: Ranks, feature: int, found: np.ndarray, rows: np.ndarray, row_count: int, least_rows: float
) -> _Column | None:
    distinct = ranks.values[ranks.value_starts[feature] :][: ranks.value_counts[feature]]
    counts = np.bincount(found, minlength=len(distinct) + 1)
    unlisted = row_count - len(found)
    if unlisted:
        counts[ranks.common[feature]] += unlisted
    if row_count - counts.max() < least_rows:
        return None
    shift = 0
    if ranks.nominal[feature]:
        kept = np.sort(np.argsort(-counts[:-1], kind="stable")[:MOST_LEVELS])
        code_of = np.full(len(distinct), len(kept))
        code_of[kept] = np.arange(len(kept))
        edges = distinct[kept]
    elif len(distinct) <= SLOTS:
        code_of = np.arange(len(distinct))
        edges = _thresholds(distinct, code_of)
    else:
        # Half the codes go by the rows and half by the distinct values, so that neither ties nor tails are lumped.
        below = np.cumsum(counts[:-1]) - counts[:-1]
        place = below / (counts[:-1].sum() + 1) + np.arange(len(distinct)) / len(distinct)
        code_of = (place * (CODES / 2)).astype(np.int64)
        edges = _thresholds(distinct, np.searchsorted(code_of, np.arange(CODES), "right") - 1)
        shift = SLOT_BITS
    code_of = np.append(code_of, len(edges)).astype(np.uint16)
    commonest = ranks.common[feature] if unlisted else counts.argmax()
    is_omitted = unlisted or counts[commonest] >= OMITTED_SHARE * row_count
    omitted_code = int(code_of[commonest])
    omitted_slot = omitted_code >> shift if is_omitted else NONE
    return _Column(feature, code_of[found], rows, edges, shift, omitted_slot, omitted_code)


def _thresholds(distinct: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Mid-way from each of these ranks' values to the next, and infinite after the last."""
    lower = distinct[ranks]
    is_last = ranks == len(distinct) - 1
    upper = distinct[np.where(is_last, ranks, ranks + 1)]
    middle = lower / 2 + upper / 2
    return np.where(is_last, np.inf, np.where(middle < upper, middle, lower))


def _describe(columns: list[_Column], nominal: np.ndarray) -> np.ndarray:
    features = np.zeros(len(columns), FEATURE)
    features["column"] = [column.feature for column in columns]
    features["nominal"] = nominal[features["column"]]
    for name in ("slots", "shift", "omitted_slot", "omitted_code"):
        features[name] = [getattr(column, name) for column in columns]
    lengths = np.array([len(column.codes) for column in columns], np.int64)
    features["first_slot"] = _starts(features["slots"] + 1)[:-1]
    features["first_edge"] = _starts(features["slots"] << features["shift"])[:-1]
    features["first_code"] = _starts(lengths)[:-1]
    features["end_code"] = _starts(lengths)[1:]
    return features


def _starts(lengths: np.ndarray) -> np.ndarray:
    return np.append(0, np.cumsum(lengths))


def _slot_type(features: np.ndarray) -> np.dtype:
    return np.promote_types(np.min_scalar_type(slot_count(features)), np.uint16)


def _dense_slots(features: np.ndarray, codes: np.ndarray, threads: Threads) -> tuple[np.ndarray, np.ndarray]:
    shifts = features["shift"].astype(np.uint16)
    firsts = features["first_slot"].astype(_slot_type(features))

    def list_slots(first: int) -> tuple[np.ndarray, np.ndarray]:
        slots = np.ascontiguousarray(codes[:, first : first + TRANSPOSED_ROWS].T) >> shifts
        is_listed = slots != features["omitted_slot"].astype(np.int16)
        return is_listed.sum(axis=1), (slots + firsts)[is_listed]

    lengths, slots = zip(*threads.map(list_slots, range(0, codes.shape[1], TRANSPOSED_ROWS)), strict=True)
    return _starts(np.concatenate(lengths)), np.concatenate(slots)


def _sparse_slots(
    features: np.ndarray, codes: np.ndarray, code_rows: np.ndarray, row_count: int
) -> tuple[np.ndarray, np.ndarray]:
    owners = np.repeat(np.arange(len(features)), features["end_code"] - features["first_code"])
    slots = codes >> features["shift"][owners]
    is_listed = slots != features["omitted_slot"][owners]
    rows = code_rows[is_listed]
    slots = (slots + features["first_slot"][owners])[is_listed].astype(_slot_type(features))
    return _starts(np.bincount(rows, minlength=row_count)), slots[np.argsort(rows, kind="stable")]
