import pandas as pd

from smrf_cli.report.examples import draw_rows, draw_scenes
from tests.report.helpers import lines


def test_positive_scenes_come_first_with_objects_at_their_tracks_ends():
    objects = pd.DataFrame(
        {"graph": ["n", "p", "p"], "label": [0, 1, 1], "position_x": [0.5, 0, 1], "position_y": [0.25, 0, 0.5]}
    ).assign(object=0, color_r=1.0, color_g=0.0, color_b=0.0)
    positive, negative = draw_scenes(objects).axes
    assert (positive.get_title(), negative.get_title()) == ("p: positive", "n: negative")
    assert lines(positive) == [[[0, 0], [1, 0.5]]]
    assert positive.collections[0].get_offsets().tolist() == [[1, 0.5]]


def test_rows_are_placed_by_their_signals_and_coloured_by_the_first_target():
    rows = pd.DataFrame({"signal_2": [3, 4], "noise_1": 9, "signal_1": [1, 2], "y1": [0.5, 0.75]})
    (points,) = draw_rows(rows).axes[0].collections
    assert points.get_offsets().tolist() == [[1, 3], [2, 4]]
    assert points.get_array().tolist() == [0.5, 0.75]
