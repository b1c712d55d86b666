note: SMRF trees and forests on public molecules and multi-instance sets.
data:
  bzr: {public: bzr}
  cox2: {public: cox2}
  musk1: {public: musk1}
  elephant: {public: elephant}
  mutagenesis: {public: mutagenesis}
models:
  forest: {kind: smrf_forest}
