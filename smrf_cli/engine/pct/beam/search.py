"""Beam search over trees, with the slides' two similarity constraints. docs/pct-method.md reads the formulas."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.pct.beam.kernels import clusters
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
    splits: dict[Hashable, "ClusterSplit"] = field(default_factory=dict)  # by test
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
        """Each row's leaf, up to the last usable row. The others have 0."""
        leaves = np.zeros(max(leaf.rows.max() for leaf in self.leaves) + 1, np.uint32)
        for place, leaf in enumerate(self.leaves):
            leaves[leaf.rows] = place
        return leaves


class BeamResult(NamedTuple):
    trees: list[Grown]  # best first
    heuristics: list[float]
    distances: np.ndarray  # between the trees' predictions on the training rows, in standard deviations


class _Stack:
    """Several trees, whose leaves are numbered end to end."""

    def __init__(self, trees: list[BeamTree], weights: np.ndarray) -> None:
        self.trees = list(trees)
        self._weights = weights
        sizes = np.array([len(tree.leaves) for tree in trees], np.uint32)
        firsts = sizes.cumsum(dtype=np.uint32) - sizes
        self._leaves = clusters.StackedLeaves(
            by_row=np.column_stack([tree.assignment for tree in trees]) + firsts,
            owners=np.repeat(np.arange(len(trees)), sizes),
            prototypes=np.concatenate([tree.prototypes for tree in trees]),
            overlaps=np.empty(sizes.sum()),
        )
        self._by_cluster: dict[Cluster, np.ndarray] = {}  # refinements of one tree share all but two

    def squared_distances(self, tree: BeamTree) -> np.ndarray:
        """Between its predictions and each tree's, summed over the rows."""
        total = np.zeros(len(self.trees))
        for leaf in tree.leaves:
            if leaf not in self._by_cluster:
                self._by_cluster[leaf] = np.zeros(len(self.trees))
                clusters.add_squared_distances(
                    leaf.rows, self._weights, leaf.prototype, self._leaves, self._by_cluster[leaf]
                )
            total += self._by_cluster[leaf]
        return total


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
        self._points = clusters.Points(
            weights, channels.dense, channels.label_starts, channels.labels, np.sqrt(channels.label_weights)
        )
        width = channels.dense.shape[1] + len(channels.label_weights)
        self._sums = np.empty(width)
        self._known = np.empty(width)
        self._root = self._cluster(np.flatnonzero(weights).astype(np.uint32), None)
        total = weights @ (np.nansum(channels.dense**2, axis=1) + self._labels.power(2).sum(axis=1))
        self._squares = max(total - self._root.explained, 1e-300)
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
        prototype = parent.prototype.copy() if parent else np.zeros_like(self._sums)
        weight, explained = clusters.average(rows, self._points, self._sums, self._known, prototype)
        return Cluster(rows, weight, parent.depth + 1 if parent else 0, prototype, explained)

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
            features = np.arange(len(gains))
            for feature in np.argsort(-gains, kind="stable")[:count].tolist():
                stump = self._grower.grow(weights, allowed=features == feature)
                test = stump.nodes[0]
                key = feature, float(test["threshold"]), bool(test["missing_left"]), stump.subsets.tobytes()
                if key not in cluster.splits:
                    children = (self._cluster(stump.rows_of(child), cluster) for child in (1, 2))
                    cluster.splits[key] = ClusterSplit(test, stump.subsets, *children)
                cluster.best.append(cluster.splits[key])
        return cluster.best

    def _offer(self, beam: list[BeamTree], tree: BeamTree) -> None:
        """Add the tree; if that overfills the beam, drop whichever tree has the worst score against the others."""
        scores = np.array([*(each.heuristic for each in beam), tree.heuristic])
        if self.beta:
            own = self._squared_distances(tree, beam)
            if self.similarity == "take_one":
                own = np.sqrt(own)
            scores[:-1] -= self.beta * (self._distances.sum(axis=1) + own) / self.width
            scores[-1] -= self.beta * own.sum() / self.width
        is_full = len(beam) == self.width
        worst = len(beam) - int(scores[::-1].argmax())
        if is_full and worst == len(beam):
            return
        beam.append(tree)
        if self.beta:
            distances = np.zeros((len(beam), len(beam)))
            distances[:-1, :-1] = self._distances
            distances[-1, :-1] = distances[:-1, -1] = own
            kept = np.arange(len(beam)) != (worst if is_full else -1)
            self._distances = distances[kept][:, kept]
        if is_full:
            del beam[worst]

    def _squared_distances(self, tree: BeamTree, others: list[BeamTree]) -> np.ndarray:
        """Between trees' predictions, as shares of the targets' variance."""
        if self._stack is None or others != self._stack.trees:  # the beam changes far less often than it is asked about
            self._stack = _Stack(others, self.training.weights)
        return self._stack.squared_distances(tree) / self._squares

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
            predicted[rows] += prototypes[tree.assignment[rows]] / len(beam)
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
