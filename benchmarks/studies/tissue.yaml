note: Cells in 120 pancreas images from 12 donors, at three stages of type 1 diabetes (Damond et al., 2019).
data:
  pancreas: {path: pancreas_cells.csv.xz, graph: imageID, object: cellID, label: stage, group: case}
models:
  forest: {kind: smrf_forest}
  rules: {kind: rules}
  tree: {kind: smrf_tree}
evaluation: {folds: 4}
