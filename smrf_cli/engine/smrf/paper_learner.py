"""The learner of Section IV, as published. docs/smrf-method.md lists the readings that it rests on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, xlogy

from smrf_cli.engine.smrf import bindings, regions
from smrf_cli.engine.smrf.candidates import MOST_POOL_BINDINGS
from smrf_cli.engine.smrf.chains import MOST_NEW_OBJECTS
from smrf_cli.engine.smrf.kernels import hidden
from smrf_cli.engine.smrf.kernels.walking import ANSWERS, YES
from smrf_cli.engine.smrf.mappings import Mapping, list_mappings
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Address, Leaf, Step, Tree, variable_count
from smrf_cli.engine.threads import Threads
from smrf_cli.errors import InputError

MOST_HELD = 10 * MOST_POOL_BINDINGS  # bindings of one expansion; a round figure whose tuning is not recorded


class HiddenState(NamedTuple):
    """A tree and its hidden variables. Graphs are ordered positives first."""

    tree: Tree
    leaves: list[Address]
    counts: np.ndarray  # float64 (graphs, leaves): bindings
    mass: np.ndarray  # the sum of h in each leaf

    @property
    def sizes(self) -> np.ndarray:
        return self.counts.sum(axis=0)

    @property
    def probabilities(self) -> np.ndarray:
        return self.mass / np.maximum(self.sizes, 1)  # Equation 2


class Proposal(NamedTuple):
    log_likelihood: float
    gain: float  # over the same tree and bindings without the question
    leaf: Address
    step: Step
    mass: np.ndarray  # the new leaves first


def leaf_log_likelihoods(mass: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Each leaf's share of the logarithm of Equation 3."""
    rest = np.maximum(sizes - mass, 0)
    return xlogy(mass, mass) + xlogy(rest, rest) - xlogy(sizes, sizes)


@dataclass(frozen=True)
class PaperLearner:
    scenes: Scenes
    labels: np.ndarray  # bool (graphs,)
    functions: tuple[str, ...]
    candidate_leaves: int  # m
    mapping_samples: int
    restarts: int
    sigmas: float
    alpha: float
    tolerance: float  # epsilon
    max_objects: int
    max_questions: int
    random: np.random.Generator
    threads: Threads

    @property
    def _graphs(self) -> np.ndarray:
        return np.argsort(~self.labels, kind="stable")

    @property
    def _positives(self) -> int:
        return int(self.labels.sum())

    def learn(self) -> Tree:
        if self.max_objects > 1 and (pairs := self.scenes.sizes @ (self.scenes.sizes - 1)) > MOST_HELD:
            raise InputError(
                f"The paper's learner holds every binding, and these graphs have {pairs:,} pairs of objects, past the "
                f"limit of {MOST_HELD:,}. Use the default learner, which samples them."
            )
        states = [self._state(Tree(), [()], np.array([float(self._positives)]))]
        while len(states) <= self.max_questions and (grown := self._grow_tree(states[-1])):
            states.append(grown)
        # Binding another object lowers L until later questions win it back; some never do.
        state = max(states, key=lambda each: leaf_log_likelihoods(each.mass, each.sizes).sum())
        reached = state.counts > 0
        positives = reached[: self._positives].sum(axis=0).tolist()
        negatives = reached[self._positives :].sum(axis=0).tolist()
        leaves = map(Leaf, np.minimum(state.probabilities, 1).tolist(), positives, negatives)
        return Tree(state.tree.questions, dict(zip(state.leaves, leaves, strict=True)))

    def _state(self, tree: Tree, leaves: list[Address], mass: np.ndarray) -> HiddenState:
        counts = [bindings.count(self.scenes, tree.path(leaf), self._graphs) for leaf in leaves]
        return HiddenState(tree, leaves, np.column_stack(counts).astype(np.float64), mass)

    def _grow_tree(self, state: HiddenState) -> HiddenState | None:
        """GrowTree: the best significant expansion of the m most promising leaves."""
        shares = leaf_log_likelihoods(state.mass, state.sizes)
        # An optimal split would make a leaf's share zero, so the share is also the expansion criterion.
        promising = [index for index in np.argsort(shares, kind="stable") if shares[index] < -1e-9]
        proposals = [each for index in promising[: self.candidate_leaves] for each in self._expand_leaf(state, index)]

        def significant(proposal: Proposal) -> bool:
            width = proposal.step.question.mapping.width
            freedom = 2 + width + width * (width + 1) // 2  # two more leaves, a mean and a covariance
            return 2 * proposal.gain > chdtri(freedom, self.alpha / len(proposals))

        best = max(filter(significant, proposals), key=lambda proposal: proposal.log_likelihood, default=None)
        if best is None:
            return None
        leaves = [(*best.leaf, answer) for answer in ANSWERS]
        leaves += [leaf for leaf in state.leaves if leaf != best.leaf]
        return self._state(state.tree.grafted(best.leaf, (best.step,)), leaves, best.mass)

    def _expand_leaf(self, state: HiddenState, index: int) -> Iterator[Proposal]:
        """ExpandLeaf: the forms t_q, t_iq and t_iiq, each with a sample of its mappings."""
        leaf = state.leaves[index]
        positives = self._positives
        path = state.tree.path(leaf)
        bound = max(variable_count(path), 1)
        h = np.empty((positives, len(state.leaves)))
        hidden.assign_h(state.counts[:positives], state.probabilities, h)
        parents = state.counts[:, index].astype(np.int64)
        children = np.ones(len(parents), np.int64)
        others = np.arange(len(state.leaves)) != index
        for new in range(min(MOST_NEW_OBJECTS, self.max_objects - bound, self.scenes.largest - bound) + 1):
            if new:
                children *= np.maximum(self.scenes.sizes[self._graphs] - (bound + new - 1), 1)
            counts = parents * children
            mappings = [
                each
                for each in list_mappings(self.scenes.attributes, self.functions, bound, new)
                if not each.categorical
            ]
            # Equation 3 counts every binding, so a form too large to hold cannot be sampled instead.
            if not mappings or not h[:, index].any() or (new and counts.sum() > MOST_HELD):
                continue
            rows, _ = bindings.collect(self.scenes, path, self._graphs, bound + new, int(counts.max()))
            expansion = hidden.Expansion(
                starts=np.cumsum(np.r_[0, counts[:positives]]),
                parent_starts=np.cumsum(np.r_[0, np.repeat(children[:positives], parents[:positives])]),
                parent_h=np.repeat(h[:, index], parents[:positives]),
                counts=np.column_stack([np.zeros((positives, len(ANSWERS))), state.counts[:positives, others]]),
                sizes=np.r_[np.zeros(len(ANSWERS)), state.sizes[others]],
                mass=np.r_[np.zeros(len(ANSWERS)), (h * state.counts[:positives]).sum(axis=0)[others]],
            )
            sizes = np.where(others, state.sizes, counts.sum())
            unsplit = leaf_log_likelihoods(state.mass, sizes).sum()
            yield from self._find_best_models(leaf, rows, mappings, expansion, unsplit)

    def _find_best_models(
        self,
        leaf: Address,
        rows: np.ndarray,
        mappings: list[Mapping],
        expansion: hidden.Expansion,
        unsplit: float,
    ) -> list[Proposal]:
        """FindBestModel: for each sampled mapping, the best of several starts."""
        family_sizes = np.diff(expansion.parent_starts)
        h = np.repeat(expansion.parent_h / family_sizes, family_sizes)
        sampled = self.random.permutation(len(mappings))[: self.mapping_samples]
        jobs = [(mappings[index], self.random.choice(len(h), self.restarts, p=h / h.sum())) for index in sampled]

        def optimise(job: tuple[Mapping, np.ndarray]) -> Proposal | None:
            mapping, anchors = job
            points = bindings.map_bindings(self.scenes, mapping, rows)
            if not points.varying:
                return None
            work = regions.workspace(points, 0)
            best = None
            scratch = expansion._replace(counts=np.array(expansion.counts, order="C"), sizes=expansion.sizes.copy())
            for anchor in anchors:
                gaussian = np.zeros_like(work.gaussian)
                mass = np.empty_like(scratch.mass)
                likelihood = hidden.optimise_question(
                    points.standard, anchor, self.sigmas, self.tolerance, scratch, work, gaussian, mass
                )
                if likelihood > (best.log_likelihood if best else -np.inf):
                    step = Step(regions.ellipsoid(mapping, points, gaussian, self.sigmas), YES)
                    best = Proposal(likelihood, likelihood - unsplit, leaf, step, mass)
            return best

        return [proposal for proposal in self.threads.map(optimise, jobs) if proposal]
