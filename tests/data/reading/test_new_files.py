"""Data that is read in blocks reads as it does at once."""

import gzip
import os
import random
import re
import threading
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from smrf_cli.data.containers.table import Table
from smrf_cli.data.formats import opening, text_blocks
from smrf_cli.data.options import FileOptions, NewDataOptions
from smrf_cli.data.reading.ids import read_ids
from smrf_cli.data.reading.joins import join_columns
from smrf_cli.data.reading.new_data import Reading, typed_like
from smrf_cli.data.reading.new_files import NewData
from smrf_cli.errors import InputError

ROUNDS = int(os.environ.get("SMRF_ROUNDS", "12"))


def columns(names, levels=None, types=None):
    return Table(np.empty((0, len(names))), list(names), levels or {}, types or {})


def at_once(path, known, reading, given):
    """By the readers that training uses."""
    sheet = opening.open_for_model(
        lambda options: opening.open_sheet(path, options, keep_empty_rows=True),
        reading.file,
        given,
        set(known.names) - set(reading.joined),
    )
    for joined in given.join:
        other = opening.open_sheet(Path(joined.path))
        (sheet,), _ = join_columns([sheet], reading.key, other)
    return typed_like(sheet, known, lambda: known.names).values, read_ids([sheet], reading.key_and_ids)


def in_blocks(path, known, reading, given):
    blocks = list(NewData(reading, path, given, known, lambda: known.names))
    in_blocks.count = len(blocks)
    ids = pd.concat([each.ids for each in blocks], ignore_index=True)
    return np.vstack([each.features.values for each in blocks]), ids


def outcome(read, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            return read(*arguments), [str(each.message) for each in caught]
        except InputError as error:
            return None, str(error)


@pytest.fixture
def compare(monkeypatch):
    """Returns the values, or else the message."""

    def run(name, known, size=60, trained=None, joined=(), **keys):
        reading = Reading(file=FileOptions.model_validate(trained or {}), key="id", joined=list(joined))
        arguments = Path(name), known, reading, NewDataOptions(**keys)
        monkeypatch.setattr(opening, "BLOCK_BYTES", size)
        expected, expected_words = outcome(at_once, *arguments)
        found, words = outcome(in_blocks, *arguments)
        assert (found is None) == (expected is None), (words, expected_words)
        if found is None:
            return words, expected_words
        np.testing.assert_array_equal(found[0], expected[0])
        pd.testing.assert_frame_equal(found[1], expected[1])
        assert words == expected_words
        return found[0]

    return run


def lines(cells, separator=";"):
    return f"id{separator}a\n" + "".join(f"{row}{separator}{cell}\n" for row, cell in enumerate(cells))


WORDS = {
    "numeric": ["1.234", "1.200", "1,234", "1,200", "0,5", "0.5", "7", "1", "1.234,5", "1,234.5", "1.234.567", "yes"],
    "date": ["01/02/2024", "13/02/2024", "02/13/2024", "2024-01-31", "01.02.24", "01-02-03", "31-01-45", "1/1/35"],
    "time": ["18:30", "6:30 PM", "late"],
    "nominal": ["01/02/2024", "13/02/2024", "02/13/2024", "2024-02-01", "clay", "peat"],
}


@pytest.mark.parametrize("kind", WORDS)
def test_a_column_reads_alike_wherever_its_telling_cells_stand(kind, folder, compare):
    levels = {"a": ["2024-01-02", "2024-02-01", "clay"]} if kind == "nominal" else {}
    known = columns("a", levels, {"a": kind} if kind in ("date", "time") else {})
    for seed in range(ROUNDS if kind == "numeric" else ROUNDS // 6):
        chance = random.Random(seed)
        words = [chance.choice([*WORDS[kind], "NA"]) for _ in range(chance.randint(2, 3))]
        cells = [word for word in words for _ in range(chance.choice([1, 35, 65]))]
        separator = chance.choice(";\t,")
        habits = chance.choice([{}, {}, {"decimal": ",", "date_order": "dmy"}, {"date_order": "mdy"}])
        name = folder("t.csv", lines([f'"{cell}"' if "," in cell else cell for cell in cells], separator))
        compare(name, known, 300, habits, separator=separator, header_row=1)


def test_a_late_cell_settles_the_early_ones(folder, compare):
    values = compare(folder("t.csv", lines(["1.234"] * 80 + ["1.234,5"], "\t")), columns("a"), 200)
    assert values[[0, -1], 0].tolist() == [1234, 1234.5]
    dated = folder("t.csv", lines(["01/02/1970"] * 40 + ["13/02/1970"]))
    assert compare(dated, columns("a", types={"a": "date"}), 300, {"date_order": "mdy"})[0, 0] == 31
    assert in_blocks.count > 1


def test_layouts_read_alike_wherever_a_file_is_cut(folder, compare):
    notes = ["x", '"a,b"', '"two\nlines"', '5" pipe', '""', '"say ""hi"""', '"ends,"', '"\n"', "é", "e\u0301", ""]
    known = columns("ab", {"b": ["x", "é", "two\nlines"]})
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        rows = [f"{row:0{chance.choice([1] * 99 + [3])}},{row / 7},{chance.choice(notes)}," for row in range(70)]
        for _ in range(chance.randint(0, 3)):
            place = chance.randrange(len(rows))
            rows[place:place] = [chance.choice([",,,", ""])] * chance.choice([1, 30])
        footer = chance.choice([[], ["Total,9,,"], ["a note", "another"]])
        text = "\n".join(["A title", "id,a,b,", *rows, *footer, *[",,,"] * chance.choice([0, 40])])
        encoding = chance.choice(["utf-8", "utf-8-sig", "utf-16"])
        content = text.replace("\n", chance.choice(["\n", "\r\n", "\r"])).encode(encoding)
        name = folder("t.csv.gz", gzip.compress(content)) if seed % 2 else folder("t.csv", content)
        keys = {"footer_rows": len(footer), "encoding": encoding.removesuffix("-sig")}
        assert len(compare(name, known, chance.randint(100, 500), **keys)) >= 70
        assert in_blocks.count > 1


@pytest.mark.parametrize("bad", [b"7,many,x", b"7,inf,x", b"7,1", b"7,1,\xe9", b'7,1,"open'])
def test_a_bad_cell_deep_in_a_file_is_named_by_its_line(bad, folder, compare):
    rows = [b'%d,0.5,"one\ntwo"\r\n\r\n' % row for row in range(70)] + [bad + b"\n"] + [b"8,2.5,y\n"] * 40
    message, expected = compare(folder("t.csv", b"id,a,b\n" + b"".join(rows)), columns("a"), 400)
    assert message == expected
    assert message.startswith("t.csv, line 212")


def test_a_quote_that_never_closes_does_not_fill_the_memory(folder, compare, monkeypatch):
    monkeypatch.setattr(text_blocks, "MOST_QUOTED_BYTES", 100)
    messages = compare(folder("t.csv", lines([0.5] * 70 + ['"1'] + [2] * 99)), columns("a"), 200)
    assert all(re.match("t.csv, line 72: a quote opens", each) for each in messages)


def test_the_encoding_of_training_is_tried_where_only_a_late_line_needs_it(folder, compare):
    name = folder("t.csv", lines(["x"] * 90 + ["é"]).encode("cp1252"))
    assert compare(name, columns("a", {"a": ["x", "é"]}), 200, {"encoding": "cp1252"})[-1, 0] == 1


def test_joins_match_keys_and_warn_over_the_whole_file(folder, compare):
    keys = ["07", "08", *[f"k{row % 30}" for row in range(70)], "7", "lost"]
    name = folder("t.csv", "id,a\n" + "".join(f"{key},1.5\n" for key in keys))
    more = "".join(f"k{row}\t{row}.500\n" for row in range(1, 32))
    more = folder("more.csv", f"id\tb\n{more}8\t2.500\n7\t1.234,5\n")
    values = compare(name, columns("ab"), 150, joined=["b"], join=more)
    np.testing.assert_array_equal(values[[0, 1, -2], 1], [np.nan, 2500, 1234.5])


@pytest.mark.parametrize("partitions", [None, ["year"]])
def test_parquet_reads_alike(partitions, folder, compare):
    rows = pd.DataFrame({"a": np.arange(40) / 3, "soil": pd.Categorical(["x", "y", "z", None] * 10)})
    rows = rows.assign(day=["01/02/2024"] * 39 + ["13/02/2024"], year=np.arange(40) // 20).rename_axis("id")
    rows.to_parquet("t.parquet", row_group_size=15, partition_cols=partitions)
    compare("t.parquet", columns(rows, {"soil": ["x", "y"]}, {"day": "date"}), 400)
    assert in_blocks.count > 2


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no pipes")
def test_a_pipe_is_read_once_and_a_changing_file_is_refused(folder):
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_text, args=[lines([0.5, 1.5])]).start()
    assert in_blocks(Path("pipe"), columns("a"), Reading(), NewDataOptions())[0].tolist() == [[0.5], [1.5]]
    data = NewData(Reading(), Path(folder("t.csv", lines([0.5, 1.5]))), NewDataOptions(), columns("a"), list)
    folder("t.csv", lines([0.5, 1.5, 2.5]))
    with pytest.raises(InputError, match="changed while it was read"):
        list(data)


def test_a_column_that_the_model_never_uses_may_hold_anything(folder, monkeypatch):
    monkeypatch.setattr(opening, "BLOCK_BYTES", 200)
    path = Path(folder("t.csv", "a,b,c\n" + "1.5,2.5,new\n" * 70 + "1.5,broken,new\n"))
    with warnings.catch_warnings(action="error"):
        blocks = list(NewData(Reading(), path, NewDataOptions(), columns("abc", {"c": ["old"]}), lambda: ["a"]))
    assert len(blocks) > 1
    np.testing.assert_array_equal(np.vstack([each.features.values for each in blocks]), [[1.5, np.nan, np.nan]] * 71)
