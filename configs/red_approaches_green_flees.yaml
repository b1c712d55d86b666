# Red approaches green, then green moves away, among 5 distractors.
data:
  red_approaches_green_flees: {generate: {concept: red_approaches_green_flees, distractors: 5}}
models:
  smrf: {kind: smrf_tree}
