"""Predictive clustering trees (Kocev, "Ensembles for predicting structured outputs").

Every kind of target becomes *channels*: columns scaled so that a node's impurity is their sum of squares.
One split search then serves regression, classes, hierarchies, series and beam search alike.

Columns have three roles: features are tested, channels are clustered, and outputs are predicted. See `Training`.
"""
