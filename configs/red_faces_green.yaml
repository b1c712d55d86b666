# Red faces green, among 5 distractors.
data:
  red_faces_green: {generate: {concept: red_faces_green, distractors: 5}}
models:
  smrf: {kind: smrf_tree}
