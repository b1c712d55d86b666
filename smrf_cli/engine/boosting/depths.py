"""Whether a round's trees are of the usual depths, or as deep as their leaves allow.

Shallow trees suit effects that add up. A pattern on a map, or a border between classes that many features shape, takes
long paths. So both kinds of round are tried now and then, and the held-out rows say which fills the rounds between.
"""

import numpy as np

# docs/boosting.md says how these were chosen.
CYCLE = 6  # rounds, which open with a trial of each kind
TRIALS = 2
MEMORY = 0.8  # the share of the earlier trials' falls that outlasts a trial
# How many times a usual round's fall a deep one must reach. With more leaves, it starts ahead on any table.
NUMBER_HANDICAP = 2.0
CLASS_HANDICAP = 1.3


class DepthTrials:
    def __init__(self, is_class: np.ndarray, errors: np.ndarray) -> None:
        """Both are by unit of outputs. The errors are those on the held-out rows, before any tree."""
        self._handicaps = np.where(is_class, CLASS_HANDICAP, NUMBER_HANDICAP)
        self._errors = errors
        self._place = 0  # in the cycle
        self._usual_fall = 0.0
        self._deep_fall = 0.0

    @property
    def is_deep(self) -> bool:
        """Of the coming round."""
        if self._place < TRIALS:
            return self._place > 0
        return self._deep_fall > max(self._usual_fall, 0)

    def record(self, errors: np.ndarray) -> None:
        if self._place < TRIALS:
            falls = (self._errors - errors) / np.where(self._errors > 0, self._errors, 1)
            self._usual_fall *= MEMORY
            self._deep_fall *= MEMORY
            if self.is_deep:
                self._deep_fall += (falls / self._handicaps).sum()
            else:
                self._usual_fall += falls.sum()
        self._errors = errors
        self._place = (self._place + 1) % CYCLE
