note: Four trees on a generated island, at clustered sites. `smrf generate survey` writes the tutorial's files.
data:
  survey:
    generate: {sites: 400}
models:
  baseline: {kind: baseline}
  tree: {kind: pct}
  rules: {kind: rules}
  forest: {kind: random_forest}
