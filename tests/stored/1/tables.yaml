data:
  mixed: {path: mixed.csv, targets: "y*"}
  dag: {path: dag.csv, hierarchy: {column: classes, form: dag}}
  series: {path: series.csv, series: "t*"}
models:
  forest: {kind: random_forest, trees: 3}
  beam: {kind: beam, width: 2, max_nodes: 5, skip: {series: unsuited, dag: one is enough}}
  auto: {kind: auto_forest, trees: 4, skip: {series: unsuited, dag: one is enough}}
evaluation: {folds: 2}
