note: Size and time of per-target against multi-target ensembles as synthetic data grows. Each fit sees half the rows.
data:
  synthetic_500: {generate: {task: regression, rows: 500, features: 40, informative: 10, targets: 8}}
  synthetic_2000: {generate: {task: regression, rows: 2000, features: 40, informative: 10, targets: 8}}
  synthetic_8000: {generate: {task: regression, rows: 8000, features: 40, informative: 10, targets: 8}}
  synthetic_24000: {generate: {task: regression, rows: 24000, features: 40, informative: 10, targets: 8}}
  synthetic_60607: {generate: {task: regression, rows: 60607, features: 40, informative: 10, targets: 8}}
models:
  bagging: {kind: bagging, trees: 10}
  bagging per target: {kind: bagging, trees: 10, per_target: true}
  forest: {kind: random_forest, trees: 10, features: log}
  forests per target: {kind: random_forest, trees: 10, features: log, per_target: true}
evaluation: {folds: 2}
