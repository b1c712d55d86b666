"""Concepts, and the default learner that finds them.

A *pattern* describes an object by its own values and by its neighbours. A *graph question* counts the objects that fit
a pattern; a chain of the paper's questions is the special case "at least one". A *formula* is a few alternatives, each
a conjunction of graph questions, and a *concept* is a formula with probabilities.

`language` and `answers` define these. `judge` scores a formula, `beam` searches among formulas, and its questions come
from `library`, `refinements`, `thresholds` and `proposals`. `search` gives them their turns, and `learner` runs
it from start to finish.
"""
