note: >
  Hierarchical multi-label classification of images (ImageCLEF X-rays, diatoms), text (Enron) and yeast genes (FunCat,
  Gene Ontology), each on its usual test split. Public sets stand in for those of the slides.
data:
  imclef07a: {public: imclef07a}
  imclef07d: {public: imclef07d}
  diatoms: {public: diatoms}
  enron_hmc: {public: enron_hmc}
  cellcycle_fun: {public: cellcycle_fun}
  derisi_fun: {public: derisi_fun}
  eisen_fun: {public: eisen_fun}
  pheno_fun: {public: pheno_fun}
  cellcycle_go: {public: cellcycle_go}
  eisen_go: {public: eisen_go}
models:
  baseline: {kind: baseline}
  tree: {kind: pct, min_leaf: 5, f_test: [0.001, 0.005, 0.01, 0.05, 0.1, 0.125]}
  bagging: {kind: bagging, trees: 50, min_leaf: 5}
  forest: &forest {kind: random_forest, trees: 50, min_leaf: 5}
  forest per class:
    <<: *forest
    per_target: true
    skip:
      diatoms: the comparison covers FunCat, ImageCLEF and Enron
      cellcycle_go: &slow its thousands of classes would take over 5 minutes
      eisen_go: *slow
  large forest: {kind: random_forest, trees: 300}
  auto: {kind: auto_forest}
