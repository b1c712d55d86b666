# Red and green have the same 3-D orientation, among 5 distractors.
data:
  red_aligned_with_green: {generate: {concept: red_aligned_with_green, distractors: 5}}
models:
  smrf: {kind: smrf_tree}
