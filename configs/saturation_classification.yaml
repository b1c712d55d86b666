note: >
  Multi-target against per-target trees and ensembles, by mean accuracy per target. Public multi-label sets and one
  synthetic multi-class set stand in for those of the slides. Ensembles vote by probability unless they say otherwise.
data:
  bibtex: {public: bibtex}
  birds: {public: birds}
  emotions: {public: emotions}
  enron: {public: enron}
  flags: {public: flags}
  foodtruck: {public: foodtruck}
  genbase: {public: genbase}
  medical: {public: medical}
  scene: {public: scene}
  water_quality: {public: water_quality}
  yeast: {public: yeast}
  synthetic_multiclass: {generate: {task: classification, rows: 1500, features: 20, targets: 6}}
models:
  tree: &tree {kind: pct, f_test: [0.001, 0.005, 0.01, 0.05, 0.1, 0.125]}
  trees per target: {<<: *tree, per_target: true}
  bagging: &bagging {kind: bagging, trees: &sizes [10, 25, 50, 75, 100]}
  bagging per target: {<<: *bagging, per_target: true, skip: {bibtex: it would take over 5 minutes}}
  forest: &forest {kind: random_forest, trees: *sizes, features: log}
  forests per target: {<<: *forest, per_target: true, skip: {bibtex: it would take over 5 minutes}}
  bagging by majority: {<<: *bagging, vote: majority}
  forest by majority: {<<: *forest, vote: majority}
evaluation: {folds: 10, metric: accuracy, compare_at: 50}
