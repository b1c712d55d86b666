"""What the kinds that choose a tree's size share: their folds, and the record of the choice."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd

from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct import sizing
from smrf_cli.engine.pct.forest import tree_seeds
from smrf_cli.engine.pct.kernels.layout import Limits
from smrf_cli.engine.pct.subtrees import NestedTrees
from smrf_cli.errors import InputError
from smrf_cli.models.description import FindingKind
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import Stored, require
from smrf_cli.models.tables.held_out import FoldModel, Scorer, by_folds
from smrf_cli.models.tables.model import TableModel
from smrf_cli.models.tables.predictors import Predictor
from smrf_cli.models.tables.problem import Problem


class Sizes(Stored):
    """The error of each size, from one leaf up, relative to one leaf's."""

    training_error: fields.Floats
    held_out_error: fields.Floats
    standard_error: fields.Floats
    chosen: int  # leaves

    @classmethod
    def of(cls, sized: sizing.Sized) -> Self | None:
        return cls.model_construct(**sized.curve._asdict(), chosen=sized.tree.leaf_count) if sized.curve else None

    def table(self) -> pd.DataFrame:
        leaves = np.arange(1, len(self.training_error) + 1)
        errors = {name: getattr(self, name) for name in sizing.SizeCurve._fields}
        return pd.DataFrame({"leaves": leaves, **errors, "chosen": leaves == self.chosen})

    def check(self) -> None:
        require(len(self.training_error) == len(self.held_out_error) == len(self.standard_error), "sizes disagree")


def size_findings(model: TableModel) -> dict[FindingKind, pd.DataFrame]:
    """Of a model whose members have `sizes`. With `per_target`, a first column names the target."""
    members = zip(model.targets.columns, model.members, strict=False)
    tables = {name: member.sizes.table() for name, member in members if member.sizes}
    if not tables:
        return {}
    table = pd.concat(tables, names=["target"]).reset_index(0, drop=not model.settings.per_target)
    return {FindingKind.SIZES: table.reset_index(drop=True)}


def shrinkages_to_try(problem: Problem, given: float | None) -> Sequence[float]:
    if not problem.shared.structures:
        return sizing.SHRINKAGES if given is None else [given]
    if given:
        raise InputError("A leaf of series predicts one of them, which cannot be shrunk. Leave `shrinkage` out.")
    return [0.0]


def choose_size(
    problem: Problem, limits: Limits, most_leaves: int, shrinkage: float | None, seeks_elbow: bool = True
) -> sizing.Sized:
    """Clusters are counted by the error in the clustered columns, and are known by their plain means."""
    at_elbow = False
    if (clustered := problem.clustered) is not None:
        shrinkage = shrinkage or 0.0
        at_elbow = seeks_elbow and not set(clustered.schema.names).isdisjoint(problem.features.names)
    tried = shrinkages_to_try(problem, shrinkage)
    training = problem.predicting_the_clustered()
    return sizing.grow_sized(training, limits, _repeated_folds(problem), most_leaves, tried, problem.threads, at_elbow)


def by_sizing_folds(problem: Problem, sized: sizing.Sized) -> Scorer:
    """Scores from the trees that chose the size, each cut back to it."""

    def cut_back(nested: NestedTrees, fold: Fold) -> FoldModel:
        def predictor(whole: Problem) -> Predictor:
            return whole.predictor(whole.finish(nested.up_to(sized.tree.leaf_count).tree, sized.shrinkage))

        return FoldModel(fold.test, predictor)

    return by_folds(problem, map(cut_back, sized.by_fold[: sizing.FOLDS], sized.folds))


def _repeated_folds(problem: Problem) -> list[Fold]:
    """Periods would be the same in every repeat."""
    rows = int(np.count_nonzero(problem.training.weights))
    repeats = sizing.repeats_for(rows) if problem.shared.data.order is None else 1
    return [fold for seed in tree_seeds(problem.seed, repeats) for fold in problem.inner_folds(sizing.FOLDS, seed)]


def size_in_words(leaves: int, chosen: bool, shrinkage: float) -> list[str]:
    """Parts of a tree's title."""
    parts = [f"{leaves} {'leaves' if leaves > 1 else 'leaf'} by cross-validation"] if chosen else []
    if shrinkage and leaves > 1:
        parts.append(f"predicting means shrunk towards the root (shrinkage {shrinkage:g})")
    return parts
