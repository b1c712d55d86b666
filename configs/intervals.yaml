note: >
  How often 90% prediction intervals hold the true value, and how wide they are, on the public regression sets.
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
  forest: {kind: random_forest}
  baseline: {kind: baseline}
  tree: {kind: pct}
  beam: {kind: beam}
  rules: {kind: rules}
  extra trees: {kind: extra_trees}
  boosting: {kind: boosting}
  auto: {kind: auto_forest}
evaluation: {folds: 5, metric: rrmse, interval: 0.9}
