import numpy as np

from smrf_cli.engine.pct.grower import Grower
from smrf_cli.engine.pct.kernels.layout import Limits
from smrf_cli.engine.pct.ranks import rank_features
from smrf_cli.engine.pct.training import Training, make_channels, make_outputs
from smrf_cli.engine.threads import Threads


def training_of(X, y, weights=None, groups=None):
    """For numeric features and one numeric target."""
    outputs = make_outputs(y[:, None])
    ranks = rank_features(X, np.zeros(X.shape[1], bool), Threads())
    weights = np.ones(len(y)) if weights is None else weights
    return Training(
        X, ranks, make_channels(y[:, None], outputs, np.zeros(0)), outputs, np.ones(1), weights, None, groups
    )


def grown(X, y, weights):
    training = training_of(X, y)
    return Grower(training.ranks, training.channels, Limits(100, 1e-9, 100, 0.0, False)).grow(weights)
