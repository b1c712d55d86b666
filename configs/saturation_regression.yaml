note: >
  Multi-target against per-target trees and ensembles. Public sets stand in for those of the slides, which do not
  name theirs.
data:
  andro: {public: andro}
  atp1d: {public: atp1d}
  atp7d: {public: atp7d}
  edm: {public: edm}
  enb: {public: enb}
  jura: {public: jura}
  oes10: {public: oes10}
  oes97: {public: oes97}
  osales: {public: osales}
  scpf: {public: scpf}
  sf1: {public: sf1}
  sf2: {public: sf2}
  slump: {public: slump}
  wq: {public: wq}
models:
  tree: &tree {kind: pct, f_test: [0.001, 0.005, 0.01, 0.05, 0.1, 0.125]}
  trees per target: {<<: *tree, per_target: true}
  bagging: &bagging {kind: bagging, trees: &sizes [10, 25, 50, 75, 100]}
  bagging per target: {<<: *bagging, per_target: true}
  forest: &forest {kind: random_forest, trees: *sizes, features: log}
  forests per target: {<<: *forest, per_target: true}
evaluation: {folds: 10, metric: rrmse, compare_at: 75}
