note: Pairs of pedestrians from ETH (Pellegrini et al., 2009) and UCY (Lerner et al., 2007), and whether they are a group.
data:
  pairs: {path: eth_pairs.csv, group: scene}
models:
  forest: {kind: smrf_forest}
  rules: {kind: rules}
  tree: {kind: smrf_tree}
evaluation: {folds: 4}
