from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from smrf_cli.report.map_picture import MOST_CELLS, Layer, draw_maps


def drawn(places, values, names=("x", "y")):
    return draw_maps(pd.DataFrame(places, columns=names), [[Layer("v", pd.Series(values))]]).axes[0]


def test_a_grid_is_drawn_cell_by_cell_with_its_holes():
    places = np.array([(x, y) for y in range(3) for x in range(4)], float)[1:]
    axes = drawn(30 * places, places @ [1, 10])
    (image,) = axes.images
    assert image.get_array().tolist() == [[None, 1, 2, 3], [10, 11, 12, 13], [20, 21, 22, 23]]
    assert (image.origin, list(image.get_extent()), axes.get_aspect()) == ("lower", [-15, 105, -15, 75], 1)


def test_rows_at_one_place_give_it_their_mean_or_commonest_level():
    places = [(0, 0), (0, 0), (0, 0), (5, 1), (np.nan, 1)]
    assert drawn(places, [1, 2, 6, 4, 99]).collections[0].get_array().tolist() == [3, 4]
    assert drawn(places, list("abbac")).collections[0].get_array().tolist() == [1, 0]


def test_places_outside_the_training_range_are_painted_over():
    places = pd.DataFrame([(x, y) for y in range(3) for x in range(3)], columns=["x", "y"])
    layer = Layer("v", places.y, outside=places.x.to_numpy() == 2)
    assert draw_maps(places, [[layer]]).axes[0].images[1].get_array().tolist() == [[None, None, 1]] * 3


def test_a_crowd_is_gathered_into_cells_of_which_few_are_empty():
    places = np.random.default_rng(0).random((30_000, 2))
    cells = drawn(places, places[:, 0]).images[0].get_array()
    assert max(cells.shape) <= MOST_CELLS
    assert cells[:-1, :-1].mask.mean() < 0.01
    assert (np.diff(cells.mean(axis=0)) > 0).all()


def test_degrees_are_drawn_to_scale_across_the_date_line():
    axes = drawn([(59, 179), (61, -179)], [0, 1], ("lat", "lon"))
    assert axes.collections[0].get_offsets().tolist() == [[179, 59], [181, 61]]
    assert axes.get_aspect() == pytest.approx(2)


def test_predictions_carry_their_coordinates_and_are_mapped(smrf, folder):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.random((40, 4)).round(3), columns=["east", "north", "a", "v"])
    rows.assign(kind=np.where(rows.a > 0.5, "wet", "dry")).to_csv("d.csv", index=False)
    rows[["a"]].to_csv("placeless.csv", index=False)
    rows.rename(columns={"east": "e"}).to_csv("renamed.csv", index=False)
    data = "path: d.csv, targets: [v, kind], coordinates: [east, north]"
    smrf("train", folder("s.yaml", f"data: {{d: {{{data}}}}}\nmodels: {{m: {{kind: baseline}}}}"))

    def predict(data, *options, status=0):
        return smrf("predict", "results/s/models/d/m.smrf", data, "--out", "p.csv", *options, status=status)

    assert "needs the column 'east'" in predict("placeless.csv", "--map", "m.png", status=2)
    assert ".png, .pdf or .svg" in predict("d.csv", "--map", "m.gif", status=2)
    assert "'w'" in predict("d.csv", "--map", "m.png", "--map-target", "w", status=2)
    assert not Path("p.csv").exists()
    predict("placeless.csv")
    predict("d.csv")
    assert pd.read_csv("p.csv").iloc[:, :2].equals(rows[["east", "north"]])
    predict("renamed.csv", "--set", "coordinates=[e, north]", "--map", "m.svg", "--map-target", "k*")
    assert "kind: probability of another level" in Path("m.svg").read_text()
