note: Yeast genes' expression through the cell cycle after alpha-factor release, predicted from their top-level functions.
data:
  dtw: &course {public: eisen_fun, series: "alpha*", features: class, distance: dtw}
  correlation: {<<: *course, distance: correlation}
models:
  baseline: {kind: baseline}
  tree: {kind: pct, min_leaf: 10, f_test: [0.001, 0.005, 0.01, 0.05, 0.1, 0.125]}
  forest: {kind: random_forest, min_leaf: 10, ranking: true}
