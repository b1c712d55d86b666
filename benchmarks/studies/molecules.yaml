note: One ChEMBL series (CHEMBL2321810), and FreeSolv (Mobley and Guthrie, 2014).
data:
  active: {path: chembl2321810.csv, smiles: smiles, label: active}
  activity: {path: chembl2321810.csv, smiles: smiles, targets: activity}
  freesolv: {path: freesolv.csv, smiles: smiles, targets: expt}
models:
  forest: {kind: smrf_forest}
  rules: {kind: rules}
evaluation: {folds: 5}
