note: >-
  The default SMRF tree on synthetic concepts that count and deny. `noisy` flips a share of 200 training labels, and
  `clean` varies the number of training graphs. Each point is one fit, scored on 500 further graphs with true labels.
data:
  noisy:
    generate: {concept: no_red_square, graphs: 200, test_graphs: 500}
    grid:
      concept: &concepts
        - no_red_square
        - all_reds_round
        - red_but_no_blue
        - exactly_two_red
        - at_least_three_red
        - more_red_than_blue
        - largest_is_red
        - nearest_is_green
        - red_beside_green
        - red_alone
        - red_far_from_blues
        - twins
        - red_square_at_night
        - three_alternatives
      noise: [0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4]
  clean:
    generate: {concept: no_red_square, test_graphs: 500}
    grid:
      concept: *concepts
      graphs: [320, 160, 80, 40, 20, 10]  # the report draws the trees of the first
models:
  tree: {kind: smrf_tree}
evaluation: {metric: accuracy}
