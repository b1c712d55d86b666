note: >
  F1 at 0.5 and by learned thresholds, on nine small public multi-label sets. All models have their default settings.
data:
  birds: {public: birds}
  emotions: {public: emotions}
  enron: {public: enron}
  flags: {public: flags}
  foodtruck: {public: foodtruck}
  genbase: {public: genbase}
  medical: {public: medical}
  scene: {public: scene}
  yeast: {public: yeast}
models:
  tree: {kind: pct}
  rules: {kind: rules}
  forest: {kind: random_forest}
  auto: {kind: auto_forest}
evaluation: {folds: 3, metric: macro_f1_decided}
