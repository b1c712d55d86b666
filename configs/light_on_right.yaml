# An object to the left of a lighter one: a row of Table I in Bodenhamer et al.
seed: 0
data:
  light_on_right:
    generate: {concept: light_on_right, distractors: 0, positives: 100, negatives: 100}
    published: {auc: [0.96, 0.036], questions: [3.0, 1.2], trisc: [1.0, 0.0]}
models:
  smrf: {kind: smrf_tree}
  paper:
    kind: smrf_tree
    learner: paper
    # As published:
    mappings: [value, difference, distance]
    sigmas: 4
    alpha: 0.05
    # Left open by the paper:
    candidate_leaves: 3
    mapping_samples: 12
    restarts: 10
    tolerance: 0.01
evaluation: {folds: 10}
