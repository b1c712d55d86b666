"""Places for objects that have none, whose distances follow those along the links."""

import numpy as np

MOST_LAID_OUT = 300  # objects; more stay in a circle
LAYOUT_STEPS = 100


def lay_out(targets: list[np.ndarray]) -> np.ndarray:
    """Given the objects that each is linked to. By stress majorisation (Gansner et al., 2004), from a circle."""
    count = len(targets)
    turns = 2 * np.pi * np.arange(count) / max(count, 1)
    places = np.column_stack([np.sin(turns), np.cos(turns)])
    if not any(map(len, targets)) or count > MOST_LAID_OUT:
        return places
    from scipy.sparse.csgraph import shortest_path  # slow to import

    linked = np.zeros((count, count))
    for source, own in enumerate(targets):
        linked[source, own] = 1
    wanted = shortest_path(linked, directed=False)
    wanted[np.isinf(wanted)] = wanted[np.isfinite(wanted)].max() + 1
    weights = np.where(wanted > 0, 1 / np.maximum(wanted, 1) ** 2, 0)
    inverse_laplacian = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
    for _ in range(LAYOUT_STEPS):
        distances = np.linalg.norm(places[:, None] - places, axis=2)
        pulls = weights * wanted / np.maximum(distances, 1e-9)
        places = inverse_laplacian @ (np.diag(pulls.sum(axis=1)) - pulls) @ places
    return places
