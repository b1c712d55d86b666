"""How far each object is from the k-th nearest of some kind, through a spatial index.

"At least k lie within r" says that this distance is at most r. So one number an object answers for every radius, and
counting neighbours costs no more than asking about an object's own values.
"""

from collections.abc import Sequence

import numpy as np

from smrf_cli.engine.smrf.kernels.scales import LARGEST


def ranked_distances(places: np.ndarray, owners: np.ndarray, members: np.ndarray, ranks: Sequence[int]) -> np.ndarray:
    """(objects, ranks): to other `members` of the object's graph. Infinite if it has too few; NaN without a place."""
    from scipy.spatial import KDTree  # slow to import

    placed = (np.abs(places) < LARGEST / max(len(places), 1)).all(axis=1)
    distances = np.full((len(places), len(ranks)), np.nan)
    if not placed.any():
        return distances
    reach = 2 * np.linalg.norm(np.ptp(places[placed], axis=0)) or 1.0
    # One index serves all graphs, since a further dimension sets them out of each other's reach.
    points = np.column_stack([places[placed], 2 * reach * owners[placed]])
    is_member = members[placed]
    index = KDTree(points[is_member], balanced_tree=False)
    found = np.empty((len(points), len(ranks)))
    found[~is_member], _ = index.query(points[~is_member], list(ranks), distance_upper_bound=reach)
    # A member's nearest is itself.
    found[is_member], _ = index.query(points[is_member], [rank + 1 for rank in ranks], distance_upper_bound=reach)
    distances[placed] = found
    return distances
