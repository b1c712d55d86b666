"""What boosting and the styles of forest share while they are compared."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.auto.styles import Style, StyleGrower
from smrf_cli.engine.boosting.learning import BoostedFolds, BoostingOptions, boost
from smrf_cli.engine.boosting.sums import Link
from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct.projections import MOST_DIRECT_OUTPUTS
from smrf_cli.engine.pct.training import Training
from smrf_cli.engine.threads import Threads


class Contest(NamedTuple):
    training: Training
    link: Link
    seed: int
    threads: Threads

    @property
    def is_numeric(self) -> bool:
        """Whether all targets are, and they are few enough to have a trend each."""
        return self.link.numeric_count == self.training.width <= MOST_DIRECT_OUTPUTS

    def boost(self, folds: Sequence[Fold], is_trial: bool = False) -> BoostedFolds:
        return boost(self.training, self.link, folds, BoostingOptions(), self.seed, self.threads, is_trial)

    def grower(self, weights: np.ndarray, styles: Sequence[Style]) -> StyleGrower:
        return StyleGrower(replace(self.training, weights=weights), self.is_numeric, self.seed, styles)
