"""One table gives the same typed columns and the same predictions, whichever way it comes in."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from smrf_cli import PCTForest, read_table, save_model
from smrf_cli.data.formats.frames import as_pandas, frame_table

polars = pytest.importorskip("polars")
pytest.importorskip("openpyxl")

KINDS = {
    "depth": "numeric", "count": "numeric", "price": "numeric", "wet": "boolean", "day": "date", "moment": "date",
    "clock": "time", "soil": "nominal",
}  # fmt: skip
TARGETS = ["size", "alive", "grade"]
SOILS = ["sand", "dry, stony", "it's peat", "Löss", '5" clay', "+ve", "50% silt"]


def random_table(seed, rows=60):
    random = np.random.default_rng(seed)
    start = dt.datetime(2019, 1, 1)
    frame = pd.DataFrame(
        {
            "depth": (random.normal(size=rows) * 10.0 ** random.integers(-3, 6)).astype(np.float32).round(6) + 0.5,
            "count": random.integers(0, 9, rows),
            "price": [Decimal(int(cents)) / 100 for cents in random.integers(1, 10**6, rows)],
            "wet": random.random(rows) < 0.5,
            "day": [start.date() + dt.timedelta(int(days)) for days in random.integers(0, 900, rows)],
            "moment": [start + dt.timedelta(seconds=int(each)) for each in random.integers(0, 10**8, rows)],
            "clock": [dt.time(int(each) // 60, int(each) % 60) for each in random.integers(1, 1440, rows)],
            "soil": random.choice(SOILS, rows),
        }
    )
    frame["depth"] = [float(f"{value:.7g}") for value in frame.depth]  # a workbook keeps 15 digits
    frame["size"] = (frame.wet * 3 + pd.to_datetime(frame.day).dt.year - 2019 + random.random(rows)).round(3)
    frame["alive"] = frame.moment > frame.moment.median()
    frame["grade"] = np.where(frame.soil < "j", "low", "high")
    frame = frame.astype(object)
    for name in random.choice(frame.columns, 6, replace=False):
        frame.loc[random.choice(rows, 4), name] = None
    return frame[[*random.permutation(list(KINDS)), *TARGETS]]


def write_arff(frame, path):
    def quoted(word):
        return "'" + str(word).replace("'", "\\'") + "'"

    declared = dict.fromkeys(["depth", "count", "price", "size"], "numeric")
    declared |= {"day": "date yyyy-MM-dd", "moment": 'date "yyyy-MM-dd HH:mm:ss"', "clock": "date HH:mm:ss"}
    declared |= {"wet": "{true,false}", "alive": "{FALSE,TRUE}", "grade": "{low,unused,high}"}
    declared["soil"] = "{" + ",".join(map(quoted, SOILS)) + "}"
    spelt = frame.assign(wet=frame.wet.map({True: "true", False: "false"}))
    spelt["alive"] = frame.alive.map({True: "TRUE", False: "FALSE"})
    rows = [",".join("?" if pd.isna(cell) else quoted(cell) for cell in row) for row in spelt.to_numpy()]
    header = [f"@attribute {name} {declared[name]}" for name in frame]
    path.write_text("\n".join(["@relation r", *header, "@data", *rows]), "utf-8")


def write_european(frame, path):
    def spell(cell):
        if isinstance(cell, float | Decimal):
            return f"{cell:,}".translate(str.maketrans(",.", ".,"))
        if isinstance(cell, dt.date):
            return cell.strftime("%d.%m.%Y %H:%M:%S" if isinstance(cell, dt.datetime) else "%d.%m.%Y")
        return str(cell).upper() if isinstance(cell, bool) else cell

    path.write_bytes(
        ("Survey\r\n\r\n" + frame.map(spell).to_csv(sep=";", index=False, na_rep="NA")).encode("utf-8-sig")
    )


def write_workbook(frame, path):
    import openpyxl

    book = openpyxl.Workbook()
    for row in [list(frame.columns), *frame.to_numpy().tolist()]:
        book.active.append(row)
    book.save(path)


WRITERS = {
    "plain.csv": lambda frame, path: frame.to_csv(path, index=False),
    "tabs.tsv.gz": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "european.csv": write_european,
    "book.xlsx": write_workbook,
    "table.parquet": lambda frame, path: frame.to_parquet(path),
    "weka.arff": write_arff,
}


def assert_same_table(found, expected):
    assert (found.names, found.levels, found.types) == (expected.names, expected.levels, expected.types)
    np.testing.assert_array_equal(found.dense(), expected.dense())


@pytest.mark.parametrize("seed", range(6))
def test_every_door(seed, tmp_path, smrf):
    frame = random_table(seed)
    features = frame.drop(columns=TARGETS)
    expected = frame_table(features)
    assert {name: expected.kind(name) for name in expected.names} == KINDS
    model = PCTForest(8, random_state=0).fit(features, frame[TARGETS])
    predicted = model.predict(features)
    assert (predicted.alive.dtype, len(predicted.drop_duplicates()) > 20) == (bool, True)
    save_model(model, "model.smrf")

    for name, write in WRITERS.items():
        write(frame, tmp_path / name)
        X, y = read_table(name, targets=TARGETS)
        assert_same_table(X, expected)
        pd.testing.assert_frame_equal(PCTForest(8, random_state=0).fit(X, y).predict(features), predicted)
        smrf("predict", "model.smrf", name, "--out", "out.csv")
        pd.testing.assert_frame_equal(pd.read_csv("out.csv")[TARGETS], predicted, check_dtype=False)

    for other in (polars.read_parquet("table.parquet"), pd.read_parquet("table.parquet"), frame.convert_dtypes()):
        X, y = other[list(features)], other[TARGETS]
        assert_same_table(frame_table(as_pandas(X)), expected)
        pd.testing.assert_frame_equal(PCTForest(8, random_state=0).fit(X, y).predict(X), predicted)
