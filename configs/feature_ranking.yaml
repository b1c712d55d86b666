note: >
  Rankings by out-of-bag permutation. The synthetic sets have 5 planted features among 50; "planted found" is their
  share of the top 5. The top k are ranked afresh within each training fold.
data:
  synthetic_targets: {generate: {task: regression, rows: 1000, features: 50, targets: 8}}
  synthetic_tree: {generate: {task: tree, rows: 1000, features: 50, targets: 39}}
  synthetic_dag: {generate: {task: dag, rows: 1000, features: 50, targets: 39}}
  wq: {public: wq}
  eisen_fun: {public: eisen_fun}
  eisen_go: {public: eisen_go}
models:
  all features: {kind: random_forest, trees: 50, min_leaf: 5, ranking: true}
  top: {kind: random_forest, trees: 50, min_leaf: 5, grid: {top_features: [2, 5, 10, 20]}}
evaluation: {folds: 5}
