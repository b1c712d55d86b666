"""Groups of rows, which every inner estimate leaves out together."""

import numpy as np

NO_GROUP = -1  # of a row that weighs nothing
# A round figure, not tuned: leaving out a 64th of the rows costs a fit little, and 64 terms give a standard error
# to within a tenth.
MOST_POOLS = 64


def number_groups(groups: np.ndarray | None, usable: np.ndarray) -> np.ndarray:
    """Each usable row's group, numbered by first appearance among those rows. Without groups, each row is one."""
    numbers = np.full(len(usable), NO_GROUP)
    if groups is None:
        numbers[usable] = np.arange(np.count_nonzero(usable))
        return numbers
    _, firsts, codes = np.unique(groups[usable], return_index=True, return_inverse=True)
    numbers[usable] = np.argsort(np.argsort(firsts))[codes]
    return numbers


def pool_groups(groups: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each row's pool: numbered groups are dealt at random into at most `MOST_POOLS`, which bounds the work by group.

    Whatever leaves out a pool leaves out whole groups.
    """
    pools = random.permutation(groups.max() + 1) % MOST_POOLS
    return np.where(groups == NO_GROUP, NO_GROUP, pools[groups])


def members(groups: np.ndarray) -> list[np.ndarray]:
    """The places of each group's rows."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
