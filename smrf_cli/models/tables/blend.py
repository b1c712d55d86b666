"""The predictor that blends several styles of tree over the features and their projections, and boosting."""

from typing import Annotated, Literal, Self

import numpy as np

from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.engine.pct.blend import Blend, Part, Vote
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.threads import Threads, serial_algebra
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import Stored, require, stored_as
from smrf_cli.models.storage.forests import Trees
from smrf_cli.models.storage.projections import Ridges
from smrf_cli.models.storage.rows import Rows, require_width
from smrf_cli.models.tables.boosted import Boosted
from smrf_cli.models.tables.predictors import Predictor, count_nodes, require_features, tested_features


class StoredVote(Stored):
    first_tree: int
    end_tree: int
    power: float
    part: Literal["outputs", "residuals", "excess"]


class StoredBlend(Stored):
    trees: Trees  # whose leaves hold the weights of training rows
    projection: Ridges
    outputs: Rows  # of the training rows
    residuals: Rows  # likewise, from the linear trend
    excess: fields.FloatMatrix  # likewise, of outliers
    weights: fields.Floats
    means: fields.Floats
    units: fields.Floats
    votes: list[StoredVote]
    shares: fields.FloatMatrix  # (votes, outputs)

    @classmethod
    def of(cls, blend: Blend) -> Self:
        votes = [
            StoredVote.model_construct(
                first_tree=vote.trees.start, end_tree=vote.trees.stop, power=vote.power, part=vote.part.name.lower()
            )
            for vote in blend.votes
        ]
        shares = np.array([vote.shares for vote in blend.votes])
        parts = {name: getattr(blend, name) for name in _UNCHANGED}
        return cls.model_construct(trees=blend.forest, votes=votes, shares=shares, **parts)

    def restore(self) -> Blend:
        votes = [
            Vote(range(vote.first_tree, vote.end_tree), vote.power, Part[vote.part.upper()], shares)
            for vote, shares in zip(self.votes, self.shares, strict=True)
        ]
        return Blend(forest=self.trees, votes=votes, **{name: getattr(self, name) for name in _UNCHANGED})


_UNCHANGED = ("projection", "outputs", "residuals", "excess", "weights", "means", "units")


class Blended(Predictor):
    """For each output, the shares of the blend's votes and of boosting sum to 1."""

    form: Literal["blended"] = "blended"
    blend: Annotated[Blend, stored_as(StoredBlend)]
    boosted: Boosted | None = None
    boosted_shares: fields.Floats | None = None

    @property
    def obeys_hierarchy(self) -> bool:
        return self.boosted is None

    def predict(self, values: Matrix, threads: Threads, trees: int | None = None) -> np.ndarray:
        scores = self.blend.predict(values, threads)
        if self.boosted:
            scores += self.boosted_shares * self.boosted.predict(values, threads)
        return scores

    def inputs(self, features: int) -> np.ndarray:
        tested = tested_features(self.blend.forest)
        inputs = np.union1d(tested[tested < features], self.blend.projection.columns)
        return np.union1d(inputs, self.boosted.inputs(features)) if self.boosted else inputs

    def gains(self, features: int) -> np.ndarray:
        with serial_algebra():
            gains = self.blend.gains(features)
        if not self.boosted or self.boosted_shares is None:
            return gains
        # A forest's gains add up over trees that each explain the same variance, and boosting's explain it once.
        share = self.boosted_shares.mean()
        of_boosting = self.boosted.gains(features)
        return (1 - share) * gains * of_boosting.sum() / (gains.sum() or 1) + share * of_boosting

    def node_count(self, trees: int | None = None) -> int:
        of_boosting = self.boosted.node_count() if self.boosted else 0
        return count_nodes(self.blend.forest, len(self.blend.forest)) + of_boosting

    def check(self, features: int, schema: TargetSchema) -> None:
        blend, width = self.blend, len(schema.owners)
        leaves, shape = blend.forest.leaves, blend.outputs.dense.shape
        projected = blend.projection.apply(np.zeros((1, features))).shape[1]
        require_features(blend.forest, features + projected)
        require_width(blend.outputs, width)
        require_width(blend.residuals, width)
        require(blend.weights.shape == (blend.forest.width,) == shape[:1], "sizes disagree")
        require(blend.means.shape == shape[1:] and blend.votes, "sizes disagree")
        require(leaves.dense.shape[1] == 0 and (leaves.values >= 0).all(), "a leaf's weights are negative")
        require((blend.weights[leaves.columns] > 0).all(), "a leaf holds a row without weight")
        has_trend = blend.residuals.dense.shape == shape and len(blend.units) == width <= projected
        for vote in blend.votes:
            require(0 <= vote.trees.start < vote.trees.stop <= len(blend.forest), "a vote's trees are out of range")
            require(len(vote.shares) == width and (has_trend or vote.part != Part.RESIDUALS), "sizes disagree")
            require(blend.excess.shape == shape or vote.part != Part.EXCESS, "sizes disagree")
        if self.boosted:
            self.boosted.check(features, schema)
            require(self.boosted_shares is not None and len(self.boosted_shares) == width, "sizes disagree")
