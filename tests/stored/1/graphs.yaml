data:
  scenes: {path: scenes.csv}
  tracks: {path: tracks.csv}
models:
  tree: {kind: smrf_tree}
  forest: {kind: smrf_forest, trees: 5, rules: 25}
evaluation: {folds: 2}
