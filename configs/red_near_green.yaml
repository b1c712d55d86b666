# A red object near a green one: a row of Table I in Bodenhamer et al.
seed: 0
data:
  red_near_green:
    generate: {concept: red_near_green, distractors: 0, positives: 100, negatives: 100}
    published: {auc: [0.92, 0.05], questions: [4.4, 0.9], trisc: [1.0, 0.0]}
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
