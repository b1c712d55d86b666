note: >
  Beams of 10 trees of up to 15 nodes, against greedy trees. A beam of width 1 is a best-first greedy tree of the same
  size. The rows with a beta predict by the vote of all 10 trees.
data:
  edm: {public: edm}
  enb: {public: enb}
  jura: {public: jura}
  slump: {public: slump}
  wq: {public: wq}
  emotions: {public: emotions}
  flags: {public: flags}
  water_quality: {public: water_quality}
models:
  pruned tree: {kind: pct, f_test: [0.001, 0.005, 0.01, 0.05, 0.1, 0.125]}
  greedy: {kind: beam, max_nodes: 15, alpha: 0.002, width: 1}
  best of beam: {kind: beam, max_nodes: 15, alpha: 0.002}
  take one: &diverse {kind: beam, max_nodes: 15, alpha: 0.002, predict_with: vote, grid: {beta: [0, 0.1, 0.3, 1]}}
  take two: {<<: *diverse, similarity: take_two}
evaluation: {folds: 3}
