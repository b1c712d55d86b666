"""From targets to what the split search sees: the place where each kind of target gets its impurity."""

import numpy as np

from smrf_cli.data.containers.targets import Targets, TargetSchema
from smrf_cli.data.names import select_names
from smrf_cli.engine.pct.kernels.layout import Channels, Outputs
from smrf_cli.engine.pct.outliers import drowned_columns
from smrf_cli.engine.pct.training import make_channels, make_outputs, weighted_means, weighted_variances
from smrf_cli.errors import InputError
from smrf_cli.models.settings import Weighting


def target_weights(schema: TargetSchema, weighting: Weighting) -> np.ndarray:
    if weighting.one_by_one:
        return np.ones(len(schema.names))
    weights = np.ones(len(schema.names))
    if schema.hierarchy:
        weights = schema.hierarchy.weights(weighting.w0, weighting.parents)
    for pattern, weight in (weighting.targets or {}).items():
        chosen = select_names([pattern], schema.names, "target_weights", "among the targets")
        weights[np.isin(schema.names, chosen)] *= weight
    return weights


def require_values(targets: Targets, rows: np.ndarray) -> None:
    usable = targets.take(np.flatnonzero(rows)) if targets.unknown.nnz or np.isnan(targets.numbers).any() else None
    if not rows.any():
        raise InputError(
            "No training row has both a target value and a weight above zero. Check the targets and weights."
        )
    if usable is not None:
        classed = np.count_nonzero(~usable.unclassed)
        empty = np.concatenate([np.isnan(usable.numbers).all(axis=0), usable.unknown.sum(axis=0) == classed])
        if empty.any():
            name = targets.schema.names[targets.schema.owners[empty.argmax()]]
            if targets.schema.stand_ins:
                raise InputError(f"The column '{name}' has no value in the training rows. List it under `ignore:`.")
            raise InputError(f"The target '{name}' has no value in the training rows. Leave it out.")


def encode(targets: Targets, weighting: Weighting, rows: np.ndarray) -> tuple[Channels, Outputs, np.ndarray]:
    """The channels, the outputs, and what each output's squared error counts, for these row weights.

    A numeric target is divided by its training variance. So is the impurity of a nominal target or label
    beside numeric ones; by themselves they add up as they are, as in the slides. Unscaled numeric targets are all
    divided by their mean variance, which keeps their proportions.
    """
    schema = targets.schema
    first = schema.numeric_count
    weights = target_weights(schema, weighting)
    owners, is_label = schema.owners, np.array(schema.kinds)[schema.owners] == "label"
    # Rows count by their targets, and so may have none of the columns that are clustered.
    has_gaps = targets.class_gaps or (targets.classes.shape[1] and rows[targets.unclassed].any())
    outputs = make_outputs(targets.dense()) if has_gaps else make_outputs(targets.numbers, targets.classes)
    width = outputs.dense.shape[1]
    means = np.concatenate(
        [weighted_means(outputs.dense, rows), rows @ targets.classes / rows.sum() if width == first else []]
    )
    residuals = outputs.dense - means[:width]
    variances = np.concatenate([weighted_variances(outputs.dense, rows), means[width:] * (1 - means[width:])])
    variances[variances <= (1e-14 * means) ** 2] = 0  # all that rounding leaves of a constant

    def scaled(impurities: np.ndarray) -> np.ndarray:
        roots = np.bincount(owners, impurities) if first else np.ones(len(weights))
        if first and not weighting.scaled:
            roots[owners[:first]] = np.where(variances[:first] > 0, variances[:first].mean(), 0)
        return np.divide(weights, roots, out=np.zeros(len(weights)), where=roots > 0)[owners]

    # A label is one column, but its Gini index counts both outcomes; that matters only beside nominal targets.
    factors = np.where(is_label, 2.0 if schema.levels else 1.0, 1.0)
    column_weights = factors * scaled(factors * variances)
    dense = residuals * np.sqrt(column_weights[:width])
    dense[:, :first] = _with_outliers_drawn_in(dense[:, :first], rows)
    if not (weighting.entropy and targets.classes.shape[1]):
        dense[rows == 0] = 0  # rows without any target must not count as gaps
        return make_channels(dense, outputs, column_weights[width:]), outputs, column_weights
    shares = np.clip([means, 1 - means], 1e-300, 1)
    bits = -(shares * np.log2(shares))
    class_weights, classes = scaled(bits[0] + is_label * bits[1])[first:], targets.dense()[:, first:]
    dense = np.hstack([dense[:, :first], classes, 1 - classes[:, is_label[first:]]])
    counts = np.concatenate([np.zeros(first), class_weights, class_weights[is_label[first:]]])
    used = (counts > 0) | (np.arange(len(counts)) < first)
    return (
        make_channels(dense[:, used], make_outputs(dense), np.zeros(0), entropy=counts[used]),
        outputs,
        column_weights,
    )


def _with_outliers_drawn_in(channels: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A target whose variance is nearly all its outliers' would have no say about its other rows.

    For the splits, their excess shrinks until it has as much variance as the rest. Leaves average the real values.
    """
    drowned, ordinary = drowned_columns(channels, rows)
    if not len(drowned):
        return channels
    whole = weighted_variances(channels[:, drowned], rows)
    excess = channels[:, drowned] - ordinary
    drawn_in = ordinary + excess * np.sqrt(weighted_variances(ordinary, rows) / weighted_variances(excess, rows))
    drawn_in -= weighted_means(drawn_in, rows)
    channels = channels.copy()
    channels[:, drowned] = drawn_in * np.sqrt(whole / weighted_variances(drawn_in, rows))
    return channels


def as_votes(leaves: Outputs, schema: TargetSchema) -> Outputs:
    """Leaves that give their whole vote to their likeliest class."""
    width, dense, values = leaves.dense.shape[1], leaves.dense.copy(), leaves.values.copy()
    leaf_of = np.repeat(np.arange(len(dense)), np.diff(leaves.starts))
    is_label = np.array(schema.kinds)[schema.owners] == "label"
    dense[:, is_label[:width]] = dense[:, is_label[:width]] > 0.5
    for name in schema.levels:
        if (span := schema.columns[name]).start < width:
            dense[:, span] = np.eye(span.stop - span.start)[dense[:, span].argmax(axis=1)]
    columns = width + leaves.columns.astype(np.int64)
    groups = leaf_of * len(schema.names) + schema.owners[columns]
    order = np.lexsort((columns, -values, groups))
    winners = np.zeros(len(values), bool)
    winners[order[np.diff(groups[order], prepend=-1) > 0]] = True
    return leaves._replace(dense=dense, values=np.where(is_label[columns], values > 0.5, winners).astype(np.float32))
