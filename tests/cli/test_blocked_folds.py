"""`order` and `coordinates`, from a spec and from Python."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.model_selection import cross_val_score

from smrf_cli import BlockFolds, InputError, PCTForestRegressor, PCTRegressor, RuleRegressor, read_table
from smrf_cli.data.places import coordinate_pairs
from smrf_cli.experiment.plan import plan_evaluation
from smrf_cli.experiment.sources import load_datasets
from smrf_cli.experiment.spec_file import load_spec

ROWS = 240


def visits(seed: int = 0) -> pd.DataFrame:
    """In no order. Both `day` and `site` have 40 values, and `mark` tells only which; `v` is their own noise."""
    random = np.random.default_rng(seed)
    site = random.permutation(ROWS) % 40
    places = random.random((40, 2)).round(4)[site]
    return pd.DataFrame(
        {
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(site, "D"),
            "x": places[:, 0],
            "y": places[:, 1],
            "mark": random.random(40)[site],
            "v": random.normal(size=40)[site] + random.normal(0, 0.05, ROWS),
        }
    )


def spec(folder, keys, frame=None, evaluation="folds: 4", model="kind: baseline"):
    (visits() if frame is None else frame).to_csv("d.csv", index=False)
    data = f"path: d.csv, targets: v, {keys}"
    return folder("s.yaml", f"data: {{d: {{{data}}}}}\nmodels: {{m: {{{model}}}}}\nevaluation: {{{evaluation}}}\n")


def planned(name):
    file = load_spec(Path(name))
    datasets = load_datasets(file)
    return datasets["d"], plan_evaluation(file, datasets)[0].splits


@pytest.mark.parametrize(("evaluation", "count"), [("folds: 4", 4), ("test_share: 0.25", 1)])
def test_splits_test_later_dates_than_they_train_on(folder, evaluation, count):
    frame = visits()
    written = frame.assign(day=frame.day.dt.strftime("%d.%m.%Y"))
    dataset, splits = planned(spec(folder, "order: day", written, evaluation))
    assert len(splits) == count
    assert "day" not in dataset.table.features.names
    for split in splits:
        assert np.array_equal(split.train, np.flatnonzero(frame.day < frame.day[split.test].min()))
    assert len(splits[-1].train) + len(splits[-1].test) == ROWS
    assert len(splits[-1].test) == (48 if count == 4 else 60)


def test_features_may_name_the_columns(folder):
    with pytest.warns(UserWarning, match="of the 240 rows can be tested"):
        dataset, _ = planned(spec(folder, "order: day, coordinates: [x, y], features: [day, x, mark]"))
    assert dataset.table.features.names == ["day", "x", "mark"]


def test_repeats_draw_new_regions_and_no_new_periods(folder):
    _, splits = planned(spec(folder, "coordinates: [x, y]", evaluation="test_share: 0.3, repeats: 3"))
    assert len({split.test.tobytes() for split in splits}) == 3
    assert all(0.2 < len(split.test) / ROWS < 0.4 for split in splits)
    with pytest.warns(UserWarning, match="so one is run"):
        assert len(planned(spec(folder, "order: day", evaluation="folds: 4, repeats: 3"))[1]) == 4


def test_the_date_line_is_no_border(folder):
    random = np.random.default_rng(0)
    longitude = np.repeat([179.9, -179.9, 170, 170], ROWS // 4) + random.normal(0, 0.01, ROWS)
    frame = visits().assign(lat=random.normal(-17, 0.01, ROWS), lon=longitude)
    _, splits = planned(spec(folder, "coordinates: [lat, lon]", frame, "folds: 2"))
    assert sorted(split.test.tolist() for split in splits) == [list(range(120)), list(range(120, ROWS))]


def test_rows_with_gaps_are_in_no_fold(folder):
    frame = visits()
    frame.loc[:4, "x"] = np.nan
    with pytest.warns(UserWarning, match="5 of the rows lack"):
        _, splits = planned(spec(folder, "coordinates: [x, y]", frame))
    assert all(sorted([*split.train, *split.test]) == list(range(5, ROWS)) for split in splits)


def test_a_test_file_needs_neither_column_and_is_told_if_it_is_early(folder):
    later = visits().assign(v=0.5, mark=np.arange(ROWS) / ROWS)
    later.drop(columns=["x", "y"]).to_csv("t.csv", index=False)
    with pytest.warns(UserWarning, match="240 test rows are no later"):
        _, (split,) = planned(spec(folder, "order: day, coordinates: [x, y], test: t.csv"))
    assert len(split.train) == len(split.test) == ROWS


@pytest.mark.parametrize(
    ("keys", "changes", "message"),
    [
        ("order: dya", {}, "no column 'dya'"),
        ("order: day", {"day": ["spring", "autumn"] * 120}, "needs dates, times or numbers"),
        ("order: day", {"day": [1, 2, 3, 4] * 60}, "room for 3 folds"),
        ("order: day", {"day": [1, 2] * 120}, "test_share"),
        ("order: day", {"day": np.nan}, "no example has a value"),
        ("order: day, fold: mark", {}, "which `order` forbids"),
        ("order: v", {}, "Give it one role"),
        ("coordinates: [x, x]", {}, "two different columns"),
        ("coordinates: [x, day]", {}, "needs numbers"),
        ("coordinates: [x, y], group: who", {"who": ["a", "b", "c"] * 80}, "Remove one of these keys"),
        ("coordinates: [lon, lat]", {"lon": 1.5, "lat": [2.5, -999] + [3.5] * 238}, "line 3, column 'lat'"),
    ],
)
def test_refusals(smrf, folder, keys, changes, message):
    assert message in smrf("cv", spec(folder, keys, visits().assign(**changes)), status=2)


@pytest.mark.parametrize(("keys", "depth"), [("ignore: [day, x, y]", 12), ("order: day, ignore: [x, y]", 0)])
def test_tuning_is_not_fooled_by_rows_of_one_day(smrf, folder, keys, depth):
    tuned = "kind: pct, f_test: 1, grid: {max_depth: [0, 12]}, tune: true"
    assert f"Tuning chose max_depth={depth}" in smrf("train", spec(folder, keys, model=tuned))


@pytest.mark.parametrize("key", ["order", "coordinates"])
def test_learners_are_not_fooled_by_rows_of_one_day_or_site(key):
    def fitted(learner, seed, is_told):
        frame = visits(seed)
        given = {key: frame.day if key == "order" else frame[["x", "y"]]} if is_told else {}
        return learner.fit(frame[["mark"]], frame.v, **given).score(frame[["mark"]], frame.v)

    for learner in PCTRegressor(random_state=0), RuleRegressor(max_rules=5, random_state=0):
        assert fitted(learner, 0, is_told=False) > 0.3
        # Noise passes a test of one standard error now and then.
        assert np.median([fitted(learner, seed, is_told=True) for seed in range(5)]) < 0.05
    forest = PCTForestRegressor(n_estimators=30, oob_score=True, random_state=0)
    fitted(forest, 0, is_told=False)
    assert forest.oob_score_ > 0.9
    fitted(forest, 0, is_told=True)
    assert forest.oob_score_ < 0.1


@pytest.mark.parametrize("key", ["order", "coordinates"])
@pytest.mark.parametrize(
    "learner", [PCTRegressor(), RuleRegressor(max_rules=3), PCTForestRegressor(n_estimators=20)], ids=repr
)
def test_intervals_are_as_wide_as_the_errors_on_other_days_and_sites(learner, key):
    frame = visits()
    given = {key: frame.day if key == "order" else frame[["x", "y"]]}
    learner.set_params(random_state=0).fit(frame[["mark"]], frame.v, **given)
    others = pd.concat([visits(seed) for seed in range(1, 6)])
    low, high = learner.predict_interval(others[["mark"]], 0.9)
    assert np.isfinite(high - low).all()
    assert np.mean((low <= others.v) & (others.v <= high)) > 0.75


@pytest.mark.parametrize("truth", ["label: kind", "targets: v"])
def test_graphs_take_a_date_that_their_rows_share(smrf, folder, truth):
    frame = visits().assign(graph=lambda rows: rows.x.rank(method="dense"))
    frame = frame.assign(kind=frame.graph % 2, v=frame.graph)
    frame.to_csv("d.csv", index=False)

    def written(order):
        data = f"path: d.csv, graph: graph, {truth}, order: {order}"
        return folder("s.yaml", f"data: {{d: {{{data}}}}}\nmodels: {{m: {{kind: baseline}}}}\nevaluation: {{folds: 3}}")

    dataset, splits = planned(written("day"))
    days = frame.groupby("graph", sort=False).day.first().to_numpy()
    assert "day" not in dataset.data.graphs.objects
    assert [len(split.train) for split in splits] == [10, 20, 30]
    assert all(days[split.train].max() < days[split.test].min() for split in splits)
    assert np.array_equal(dataset.training_data(splits[0].train).order, dataset.order[splits[0].train])
    frame.rename(columns={"day": "date", "kind": "label"}).to_csv("dated.csv", index=False)
    assert '    order: "date"' in smrf("init", "dated.csv")
    frame.assign(day=np.arange(ROWS)).to_csv("d.csv", index=False)
    assert "has two values" in smrf("cv", written("day"), status=2)


def test_block_folds_take_values_names_or_what_was_read(folder):
    frame = visits()
    frame.to_csv("d.csv", index=False)
    X, y = read_table("d.csv", targets="v", coordinates=["x", "y"], ignore="day")
    ways = [(BlockFolds(), X), (BlockFolds(coordinates=["x", "y"]), frame)]
    ways.append((BlockFolds(coordinates=frame[["x", "y"]].to_numpy()), np.zeros((ROWS, 1))))
    tests = [[test.tolist() for _, test in folds.split(data)] for folds, data in ways]
    assert tests[0] == tests[1] == tests[2]
    assert cross_val_score(PCTForestRegressor(n_estimators=10, random_state=0), X, y, cv=BlockFolds()).mean() < 0.1
    with pytest.raises(InputError, match="two numbers for each of the 240"):
        PCTRegressor().fit(X, y, coordinates=frame.x)


@pytest.mark.parametrize(
    ("columns", "written", "offered"),
    [
        ({}, {"coordinates": ["x", "y"]}, '# order: "day"'),
        ({"x": "width"}, {"order": "day"}, ""),
        ({"x": "width", "day": "date_of_birth"}, {}, ""),
    ],
)
def test_init_writes_one_key_and_offers_the_other(smrf, columns, written, offered):
    visits().rename(columns=columns).to_csv("d.csv", index=False)
    assert offered in smrf("init", "d.csv", "--targets", "v")
    keys = yaml.safe_load(Path("d.yaml").read_text())["data"]["d"]
    assert keys == {"path": "d.csv", "targets": ["v"], **written}


def test_init_orders_by_a_key_of_dates_and_only_offers_folds_that_test_few_rows(smrf):
    frame = visits().drop(columns=["x", "y"])
    daily = frame.drop_duplicates("day")
    daily[["day", "mark"]].to_csv("a.csv", index=False)
    daily[["day", "v"]].to_csv("b.csv", index=False)
    assert '    order: "day"' in smrf("init", "a.csv", "--target-file", "b.csv")
    frame.assign(animal_id=np.arange(ROWS) % 12).to_csv("panel.csv", index=False)
    written = smrf("init", "panel.csv", "--targets", "v")
    assert '    group: "animal_id"' in written
    assert '    # order: "day"' in written


@pytest.mark.parametrize(
    ("names", "found"),
    [
        ("decimalLatitude decimalLongitude", [["decimalLongitude", "decimalLatitude"]]),
        ("Northing Easting UTM_X UTM_Y", [["UTM_X", "UTM_Y"], ["Easting", "Northing"]]),
        ("x y z force_x force_y long_jump flat", []),
    ],
)
def test_coordinates_are_known_by_their_names(names, found):
    assert coordinate_pairs(names.split()) == found
