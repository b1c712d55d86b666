note: A small saturation study on synthetic data.
data:
  synthetic_1: {generate: {task: regression, rows: 200, features: 8, targets: 3, seed: 1}}
  synthetic_2: {generate: {task: regression, rows: 300, features: 12, targets: 5, seed: 2}}
  synthetic_3: {generate: {task: regression, rows: 400, features: 10, targets: 6, seed: 3}}
  synthetic_4: {generate: {task: regression, rows: 500, features: 8, targets: 4, seed: 4}}
models:
  tree: &tree {kind: pct, f_test: [0.001, 0.005, 0.01, 0.05, 0.1, 0.125]}
  trees per target: {<<: *tree, per_target: true}
  bagging: &bagging {kind: bagging, trees: &sizes [10, 25, 50, 75, 100]}
  bagging per target: {<<: *bagging, per_target: true}
  forest: &forest {kind: random_forest, trees: *sizes, features: log}
  forests per target: {<<: *forest, per_target: true}
evaluation: {folds: 5, metric: rrmse, compare_at: 75}
