note: >
  Models that fit on a page, against a forest, on the public regression sets. All have their default settings.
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
  baseline: {kind: baseline}
  F-test: {kind: pct, f_test: [0.001, 0.005, 0.01, 0.05, 0.1, 0.125]}
  tree: {kind: pct}
  beam: {kind: beam}
  greedy: {kind: beam, width: 1}  # the best-first tree of the same size
  rules: {kind: rules}
  forest: {kind: random_forest}
evaluation: {folds: 3, metric: rrmse}
