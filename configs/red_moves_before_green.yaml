# Red moves before green does, among 5 distractors.
data:
  red_moves_before_green: {generate: {concept: red_moves_before_green, distractors: 5}}
models:
  smrf: {kind: smrf_tree}
