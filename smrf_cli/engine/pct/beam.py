"""Beam search over trees, with the slides' two similarity constraints. docs/pct-method.md reads the formulas."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.pct.grower import Grower, Grown
from smrf_cli.engine.pct.kernels.layout import EXTENT, LEAF, NODE, Channels, Limits
from smrf_cli.engine.pct.training import Training, label_matrix, make_channels, make_outputs

# Features tried in each leaf under a similarity constraint; without one, the beam's width is enough.
# How the value was found is not recorded.
LEAST_TESTS = 16


@dataclass(eq=False)
class Cluster:
    """The rows that some tests lead to. Trees share clusters, and with them the search for their tests."""

    rows: np.ndarray
    weight: float
    depth: int
    prototype: np.ndarray  # in channel space, so over probability distributions for classes
    explained: float  # weight times the prototype's squared length
    splits: dict[bytes, "ClusterSplit"] = field(default_factory=dict)  # by test
    best: list["ClusterSplit"] | None = None  # each feature's, while the channels stay as they are

    @cached_property
    def identity(self) -> bytes:
        """Other tests may lead to the same rows. Trees that differ only so would fill the beam with one idea."""
        return self.rows.tobytes()


class ClusterSplit(NamedTuple):
    test: np.ndarray  # one NODE
    subset: np.ndarray
    left: Cluster
    right: Cluster


@dataclass(eq=False)
class BeamTree:
    splits: dict[Cluster, ClusterSplit]
    leaves: list[Cluster]
    heuristic: float  # h: the share of the variance left, plus alpha for each node

    @cached_property
    def prototypes(self) -> np.ndarray:
        return np.array([leaf.prototype for leaf in self.leaves])

    @cached_property
    def assignment(self) -> np.ndarray:
        """Each usable row's leaf, in the rows' order."""
        sizes = [len(leaf.rows) for leaf in self.leaves]
        rows = np.concatenate([leaf.rows for leaf in self.leaves])
        leaves = np.full(rows.max() + 1, -1)
        leaves[rows] = np.repeat(np.arange(len(sizes)), sizes)
        return leaves[leaves >= 0]


class BeamResult(NamedTuple):
    trees: list[Grown]  # best first
    heuristics: list[float]
    distances: np.ndarray  # between the trees' predictions on the training rows, in standard deviations


class _Stack(NamedTuple):
    """Several trees' leaves, numbered end to end."""

    trees: list[BeamTree]
    firsts: np.ndarray  # (trees + 1,): each tree's first leaf
    leaves: np.ndarray  # (trees, rows)
    prototypes: np.ndarray  # (leaves, channels)

    @staticmethod
    def of(trees: list[BeamTree]) -> "_Stack":
        firsts = np.cumsum([0, *(len(tree.leaves) for tree in trees)])
        leaves = np.array([tree.assignment + first for tree, first in zip(trees, firsts[:-1], strict=True)])
        return _Stack(trees, firsts, leaves, np.concatenate([tree.prototypes for tree in trees]))


@dataclass
class BeamSearcher:
    """It scores and compares trees by the channels alone; the outputs only fill the leaves afterwards."""

    training: Training
    limits: Limits
    width: int
    alpha: float
    max_nodes: int
    similarity: str  # take_one or take_two
    beta: float
    shrinkage: float = 0.0  # of the leaves, which a tree's score allows for

    def __post_init__(self) -> None:
        channels = self.training.channels
        weights = self.training.weights
        self._labels = (label_matrix(channels) * np.sqrt(channels.label_weights)).tocsr()
        self._root = self._cluster(np.flatnonzero(weights), None)
        total = weights @ (np.nansum(channels.dense**2, axis=1) + self._labels.power(2).sum(axis=1))
        self._squares = max(total - self._root.explained, 1e-300)
        self._row_weights = weights[self._root.rows]
        self._stack: _Stack | None = None
        self._use(channels)

    def search(self) -> BeamResult:
        stump = BeamTree({}, [self._root], 1 + self.alpha)
        beam = [stump]
        fresh = [stump]
        seen = set()
        greedy: BeamTree | None = None if self.beta else stump
        self._distances = np.zeros((1, 1))
        while fresh:
            if self.beta and self.similarity == "take_two":
                self._use(self._contrary_channels(beam))
                for cluster in {leaf for tree in fresh for leaf in tree.leaves}:
                    cluster.best = None
            proposals = []
            before = set(beam)
            for tree in (each for parent in fresh for each in self._refinements(parent)):
                if (key := frozenset(leaf.identity for leaf in tree.leaves)) not in seen:
                    seen.add(key)
                    proposals.append(tree)
            for tree in sorted(proposals, key=lambda each: each.heuristic):
                self._offer(beam, tree)
            fresh = [tree for tree in beam if tree not in before]
            # The best-first tree is refined even from outside the beam, so the beam never ends up behind it.
            better = [tree for tree in self._refinements(greedy) if tree.heuristic < greedy.heuristic] if greedy else []
            greedy = min(better, key=lambda each: each.heuristic, default=None)
            if greedy:
                fresh.append(greedy)
        beam.sort(key=lambda tree: tree.heuristic)
        distances = np.sqrt([self._squared_distances(tree, beam) for tree in beam])
        return BeamResult([self._as_grown(tree) for tree in beam], [tree.heuristic for tree in beam], distances)

    def _use(self, channels: Channels) -> None:
        self._grower = Grower(self.training.ranks, channels, self.limits._replace(max_depth=1))

    def _cluster(self, rows: np.ndarray, parent: Cluster | None) -> Cluster:
        weights = self.training.weights[rows]
        dense = self.training.channels.dense[rows]
        known = np.concatenate([weights @ ~np.isnan(dense), np.full(self._labels.shape[1], weights.sum())])
        sums = np.concatenate(
            [weights @ np.nan_to_num(dense), weights @ self._labels[rows] if self._labels.shape[1] else []]
        )
        prototype = np.divide(
            sums, known, out=parent.prototype.copy() if parent else np.zeros(len(sums)), where=known > 0
        )
        return Cluster(
            rows, float(weights.sum()), parent.depth + 1 if parent else 0, prototype, float(sums @ prototype)
        )

    def _refinements(self, tree: BeamTree) -> Iterator[BeamTree]:
        node_count = 2 * len(tree.splits) + 1
        if node_count + 2 > self.max_nodes:
            return
        for leaf in tree.leaves:
            if leaf.depth >= self.limits.max_depth:
                continue
            others = [each for each in tree.leaves if each is not leaf]
            for split in self._best_splits(leaf):
                gain = (split.left.explained + split.right.explained - leaf.explained) / self._squares
                gain *= self._believed(split)
                heuristic = tree.heuristic - gain + 2 * self.alpha
                yield BeamTree({**tree.splits, leaf: split}, [*others, split.left, split.right], heuristic)

    def _believed(self, split: ClusterSplit) -> float:
        """The a of `kernels/shrinking.py`: the share of a gain that is left after the matching ridge penalty."""
        precision = split.left.weight * split.right.weight / (split.left.weight + split.right.weight)
        return precision / (precision + self.shrinkage)

    def _best_splits(self, cluster: Cluster) -> list[ClusterSplit]:
        """The best test on each of the most promising features."""
        if cluster.best is None:
            weights = np.zeros(len(self.training.weights))
            weights[cluster.rows] = self.training.weights[cluster.rows]
            gains = self._grower.root_gains(weights)
            if self.training.allowed is not None:
                gains *= self.training.allowed
            cluster.best = []
            wanted = max(self.width, LEAST_TESTS) if self.beta else self.width
            count = min(np.count_nonzero(gains), wanted)
            for feature in np.argsort(-gains, kind="stable")[:count]:
                stump = self._grower.grow(weights, allowed=np.arange(len(gains)) == feature)
                key = np.array([feature, *stump.nodes[0][["threshold", "missing_left"]], *stump.subsets]).tobytes()
                if key not in cluster.splits:
                    children = (self._cluster(stump.rows_of(child), cluster) for child in (1, 2))
                    cluster.splits[key] = ClusterSplit(stump.nodes[0], stump.subsets, *children)
                cluster.best.append(cluster.splits[key])
        return cluster.best

    def _offer(self, beam: list[BeamTree], tree: BeamTree) -> None:
        """Add the tree; if that overfills the beam, drop whichever tree has the worst score against the others."""
        beam.append(tree)
        scores = np.array([each.heuristic for each in beam])
        if self.beta:
            power = 0.5 if self.similarity == "take_one" else 1.0
            distances = np.zeros((len(beam), len(beam)))
            distances[:-1, :-1] = self._distances
            distances[-1, :-1] = distances[:-1, -1] = self._squared_distances(tree, beam[:-1]) ** power
            self._distances = distances
            scores -= self.beta * distances.sum(axis=1) / self.width
        if len(beam) > self.width:
            worst = len(beam) - 1 - int(scores[::-1].argmax())
            del beam[worst]
            if self.beta:
                kept = np.arange(len(scores)) != worst
                self._distances = self._distances[kept][:, kept]

    def _squared_distances(self, tree: BeamTree, others: list[BeamTree]) -> np.ndarray:
        """Between trees' predictions, as shares of the targets' variance."""
        from scipy.spatial.distance import cdist  # slow to import, and only a search needs it

        if self._stack is None or others != self._stack.trees:  # the beam changes far less often than it is asked about
            self._stack = _Stack.of(others)
        _, firsts, leaves, prototypes = self._stack
        pairs = leaves + tree.assignment * firsts[-1]
        weights = np.broadcast_to(self._row_weights, leaves.shape)
        overlaps = np.bincount(pairs.ravel(), weights.ravel(), len(tree.leaves) * firsts[-1]).reshape(-1, firsts[-1])
        by_leaf = (overlaps * cdist(tree.prototypes, prototypes, "sqeuclidean")).sum(axis=0)
        return np.add.reduceat(by_leaf, firsts[:-1]) / self._squares

    def _contrary_channels(self, beam: list[BeamTree]) -> Channels:
        """Channels whose sum of squares is take two's score.

        With t the beam's mean prediction, a leaf scores -((1 + beta) |Y|^2 - 2 beta Y.T) / n plus a constant, for
        sums Y and T over its rows; and -2 Y.T = (|Y - T|^2 - |Y + T|^2) / 2. Labels enter that cross term only
        through the few directions that the beam's prototypes span, so they stay sparse.
        """
        channels = self.training.channels
        rows = self._root.rows
        width = channels.dense.shape[1]
        spanning = np.concatenate([tree.prototypes[:, width:] for tree in beam])
        basis = np.linalg.qr(spanning.T)[0] if spanning.size else np.zeros((0, 0))
        truth = np.hstack([channels.dense, self._labels @ basis])
        predicted = np.zeros_like(truth)
        for tree in beam:
            prototypes = np.hstack([tree.prototypes[:, :width], tree.prototypes[:, width:] @ basis])
            predicted[rows] += prototypes[tree.assignment] / len(beam)
        half = (self.beta / 2) ** 0.5
        dense = np.hstack(
            [(1 + self.beta) ** 0.5 * channels.dense, half * (truth - predicted), half * (truth + predicted)]
        )
        clustered = make_outputs(channels.dense, label_matrix(channels))
        return make_channels(dense, clustered, (1 + self.beta) * channels.label_weights, truth.shape[1])

    def _as_grown(self, tree: BeamTree) -> Grown:
        nodes = np.zeros(2 * len(tree.splits) + 1, NODE)
        extents = np.zeros(2 * len(tree.splits) + 1, EXTENT)
        rows = np.empty(len(self._root.rows), np.uint32)
        subsets = [np.zeros(0, np.int32)]
        queue = [(self._root, 0)]
        leaf_count = 0
        for index, (cluster, start) in enumerate(queue):
            extents[index] = start, start + len(cluster.rows), cluster.weight, 0
            if split := tree.splits.get(cluster):
                nodes[index] = split.test
                nodes["child"][index] = len(queue)
                nodes["gain"][index] = split.left.explained + split.right.explained - cluster.explained
                if split.test["nominal"]:
                    nodes["threshold"][index] += sum(map(len, subsets))
                subsets.append(split.subset)
                queue += [(split.left, start), (split.right, start + len(split.left.rows))]
            else:
                nodes["feature"][index] = LEAF
                nodes["child"][index] = leaf_count
                rows[start : start + len(cluster.rows)] = cluster.rows
                leaf_count += 1
        return Grown(nodes, np.concatenate(subsets), extents, rows, self.training.weights)
