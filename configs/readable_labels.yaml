note: >
  Models that fit on a page, against a forest, on the public multi-label sets. All have their default settings.
data:
  bibtex: {public: bibtex}
  birds: {public: birds}
  emotions: {public: emotions}
  enron: {public: enron}
  flags: {public: flags}
  foodtruck: {public: foodtruck}
  genbase: {public: genbase}
  medical: {public: medical}
  scene: {public: scene}
  water_quality: {public: water_quality}
  yeast: {public: yeast}
models:
  baseline: {kind: baseline}
  tree: {kind: pct}
  rules: {kind: rules}
  forest: {kind: random_forest}
evaluation: {folds: 3, metric: pooled_ap}
