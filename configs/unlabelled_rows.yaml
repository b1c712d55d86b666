note: >
  Where unlabelled rows help. Only so many training rows keep their targets; the tuned models may use the others'
  features, and "forest at 0.5" must. "Small leaves" is a control, which uses none of them.
data:
  enb: {public: enb}
  sf2: {public: sf2}
  wq: {public: wq}
  enron: {public: enron}
  scene: {public: scene}
  yeast: {public: yeast}
  imclef07a: {public: imclef07a}
  diatoms: {public: diatoms}
  eisen_fun: {public: eisen_fun}
models:
  forest: {kind: random_forest, grid: &labels {labelled_rows: [25, 50, 100, 200, 500]}}
  tuned forest: {kind: random_forest, supervision: [0.1, 0.5, 0.9, 1], grid: *labels}
  forest at 0.5: {kind: random_forest, supervision: 0.5, grid: *labels}
  small leaves: {kind: random_forest, min_leaf: 1, grid: *labels}
  tree: {kind: pct, grid: *labels}
  tuned tree: {kind: pct, supervision: [0.5, 1], grid: *labels}
evaluation: {folds: 3}
