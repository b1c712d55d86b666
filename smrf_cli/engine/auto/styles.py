"""The styles of tree that a blend chooses among, and how each is grown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from smrf_cli.engine.pct.blend import Blend, Part, Vote
from smrf_cli.engine.pct.forest import Forest, grow_forest, tree_seeds
from smrf_cli.engine.pct.grower import Grown
from smrf_cli.engine.pct.kernels.layout import Limits, Outputs
from smrf_cli.engine.pct.projections import Projection, fit_projection
from smrf_cli.engine.pct.ranks import rank_features
from smrf_cli.engine.pct.training import Training, make_channels, make_outputs
from smrf_cli.engine.threads import Threads

# A prototype showed on the test splits of seven public hierarchical sets that a power of 1.5, and linear projections
# with leaves of 2, each help on six. docs/pct-method.md names them. How the other powers, the other styles and the
# next constant were found is not recorded, so they too may owe something to the public sets.
POWERS = (1.0, 1.5, 2.5)
TRIED_PER_ROOT = 4  # for numeric targets, the most features tried in a node, over the root of their number
MOST_TREE_ROWS = 20_000_000  # over a blend's trees, whose leaves list their rows: about 1 GB
LEAST_AFFORDED = 32  # trees
MOST_LISTED = 256  # rows of a leaf; a bound on the cost, not tuned
NO_EXCESS = np.zeros((0, 0))


class Style(NamedTuple):
    name: str
    features: tuple[str, ...]  # of raw, linear and kernel
    random_tests: bool  # without bootstrap samples, as in extra trees
    min_leaf: int
    part: Part = Part.OUTPUTS


RANDOM_FOREST = Style("random forest", ("raw",), False, 2)
STYLES = [
    RANDOM_FOREST,
    Style("extra trees", ("raw",), True, 1),
    Style("random forest with linear projections", ("raw", "linear"), False, 2),
    Style("extra trees on kernel projections", ("kernel",), True, 3),
    Style("extra trees with all projections", ("raw", "linear", "kernel"), True, 2),
    Style("random forest with all projections and large leaves", ("raw", "linear", "kernel"), False, 12),
    Style("extra trees on the linear trend's residuals", ("raw", "linear"), True, 5, Part.RESIDUALS),
]


@dataclass
class StyleGrower:
    """The projection of some training rows, and the trees of any style on them."""

    training: Training
    numeric: bool  # all targets are, and they are few enough to have a trend each
    seed: int
    styles: Sequence[Style]  # that it may be asked for

    def __post_init__(self) -> None:
        training = self.training
        self.projection = Projection.none()
        self.projected = np.zeros((len(training.weights), 0))
        is_projected = any(style.features != ("raw",) for style in self.styles)
        if is_projected:
            self.projection, self.projected = fit_projection(training, np.random.default_rng(self.seed))
        self.units = np.zeros(0)
        self.residuals = make_outputs(np.zeros((0, 0)))
        if self.numeric and is_projected:
            roots = np.sqrt(training.error_weights)
            self.units = np.divide(1, roots, out=np.zeros(len(roots)), where=roots > 0)
            self.residuals = make_outputs(training.outputs.dense - self.units * self.projected[:, : len(roots)])
        counts = training.values.shape[1], self.projection.linear.shape[1], self.projection.dual.shape[1]
        self._sources = np.repeat(["raw", "linear", "kernel"], counts)

    @cached_property
    def _widened(self) -> Training:
        raw = self.training.values
        extra = self.projected
        values = (
            np.hstack([raw, extra]) if isinstance(raw, np.ndarray) else sparse.csr_array(sparse.hstack([raw, extra]))
        )
        nominal = np.append(self.training.ranks.nominal, np.zeros(extra.shape[1], bool))
        ranks = rank_features(values, nominal, Threads(), self.training.weights)
        return replace(self.training, values=values, ranks=ranks)

    def grow(self, style: Style, trees: int, threads: Threads) -> Forest:
        training = self.training
        if style.features != ("raw",):
            training = replace(self._widened, allowed=np.isin(self._sources, style.features))
        if style.part == Part.RESIDUALS:
            training = split_by(training, self.residuals.dense)
        count = int(np.isin(self._sources, style.features).sum())
        if self.numeric:  # a third of the features for numbers, and their root for classes, are the usual defaults
            tried = min(count / 3, most_tried(count))
        elif style.random_tests:
            tried = 2 * count**0.5
        else:
            tried = count**0.5
        return grow_style(training, style, tried, trees, self.seed, threads)

    def blend(self, forest: Forest, votes: list[Vote], excess: np.ndarray = NO_EXCESS) -> Blend:
        training = self.training
        return Blend(
            forest=forest,
            projection=self.projection,
            outputs=training.outputs,
            means=training.means,
            residuals=self.residuals,
            units=self.units,
            excess=excess,
            weights=training.weights,
            votes=votes,
        )


def affordable(trees: int, rows: int) -> int:
    return min(trees, max(MOST_TREE_ROWS // rows, LEAST_AFFORDED))


def most_tried(features: int) -> float:
    return TRIED_PER_ROOT * features**0.5


def grow_style(training: Training, style: Style, tried: float, trees: int, seed: int, threads: Threads) -> Forest:
    """Trees whose leaves list their training rows."""
    limits = Limits(math.ceil(tried), float(style.min_leaf), 2**30, 0.0, style.random_tests)
    rows = len(training.weights)
    themselves = make_outputs(np.zeros((rows, 0)), sparse.eye_array(rows, format="csr"))
    usable = training.weights > 0
    lots = np.zeros(rows)
    lots[usable] = np.random.default_rng(seed).random(np.count_nonzero(usable))

    def finish(tree: Grown) -> Forest:
        return Forest.of(tree, _thinned(tree.average(themselves, rows), lots), rows)

    seeds = tree_seeds(seed + STYLES.index(style) * 2**32, trees)
    return grow_forest(training, limits, seeds, not style.random_tests, threads, finish)


def _thinned(leaves: Outputs, lots: np.ndarray) -> Outputs:
    """A large leaf lists only its rows with the lowest lots, which are the same in every tree.

    Where a class is rare, most rows share a few pure leaves, and each prediction would visit them all.
    """
    counts = np.diff(leaves.starts)
    if counts.max() <= MOST_LISTED:
        return leaves
    is_kept = np.ones(len(leaves.columns), bool)
    for leaf in np.flatnonzero(counts > MOST_LISTED):
        cells = slice(leaves.starts[leaf], leaves.starts[leaf + 1])
        dropped = np.argpartition(lots[leaves.columns[cells]], MOST_LISTED)[MOST_LISTED:]
        is_kept[cells][dropped] = False
        leaves.values[cells] /= leaves.values[cells][is_kept[cells]].sum()
    starts = np.append(0, np.cumsum(np.minimum(counts, MOST_LISTED)))
    return Outputs(leaves.dense, starts, leaves.columns[is_kept], leaves.values[is_kept])


def split_by(training: Training, dense: np.ndarray) -> Training:
    """With channels made from these values in place of the dense outputs."""
    scaled = (dense - training.means) * np.sqrt(training.error_weights[: dense.shape[1]])
    scaled[training.weights == 0] = 0  # their gaps are not the data's
    return replace(training, channels=make_channels(scaled, training.outputs, training.channels.label_weights))
