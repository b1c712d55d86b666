data:
  mixed: {path: mixed.csv, targets: "y*", key: site}
  dag: {path: dag.csv, hierarchy: {column: classes, form: dag}}
  series: {path: series.csv, series: "t*"}
models:
  forest: {kind: random_forest, trees: 10}
  tree: {kind: pct, skip: {series: one is enough, dag: one is enough}}
  beam: {kind: beam, width: 2, max_nodes: 5, skip: {series: unsuited, dag: one is enough}}
  rules: {kind: rules, skip: {series: unsuited, dag: one is enough}}
  boosted: {kind: boosting, trees: 10, skip: {series: unsuited}}
  auto: {kind: auto_forest, trees: 4, skip: {series: unsuited, dag: one is enough}}
evaluation: {folds: 2}
