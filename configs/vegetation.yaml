note: >
  SYNTHETIC data in the shape of the slides' vegetation case study (16,967 sites, 40 variables, 7 scores), whose data
  is not public. It shows cost and method, and says nothing about vegetation.
data:
  synthetic_vegetation: {generate: {task: regression, rows: 16967, features: 40, informative: 12, targets: 7}}
models:
  tree: &tree {kind: pct, f_test: [0.001, 0.005, 0.01, 0.05, 0.1, 0.125]}
  trees per target: {<<: *tree, per_target: true}
  forest: {kind: random_forest, trees: 50, features: log}
  forests per target: {kind: random_forest, trees: 50, features: log, per_target: true}
evaluation: {folds: 3}
