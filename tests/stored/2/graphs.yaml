data:
  scenes: {path: scenes.csv}
  tracks: {path: tracks.csv}
  molecules: {path: molecules.csv, smiles: smiles, targets: solubility}
models:
  tree: {kind: smrf_tree, skip: {molecules: unsuited}}
  forest: {kind: smrf_forest, trees: 5, rules: 25}
  rules: {kind: rules, skip: {scenes: one is enough, tracks: one is enough}}
evaluation: {folds: 2}
