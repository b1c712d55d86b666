"""DataFrames of pandas and polars."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from smrf_cli.data.containers.table import Table
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.options import FileOptions
from smrf_cli.data.typing.categories import category_name
from smrf_cli.data.typing.cells import Cells, Notation, Origin
from smrf_cli.errors import InputError


def as_pandas(data: Any) -> Any:
    """A frame or series of polars or Arrow as pandas' own. Anything else stays as it is."""
    return data.to_pandas() if hasattr(type(data), "to_pandas") else data


def frame_sheet(frame: pd.DataFrame, title: object = "X", options: FileOptions | None = None) -> Sheet:
    names = [str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        raise InputError(f"Two columns of {title} have the same name. Rename one.")
    origin, notation = Origin(title), Notation(options) if options else Notation()
    numeric = np.array([dtype.kind in "fiu" for dtype in frame.dtypes], bool)
    numbers = (frame if numeric.all() else frame.loc[:, numeric]).to_numpy(np.float64, na_value=np.nan)
    ready = Table(numbers, [name for name, is_numeric in zip(names, numeric, strict=True) if is_numeric])
    others = {names[place]: frame.iloc[:, place] for place in np.flatnonzero(~numeric)}
    loose = {name: series_cells(name, series, origin, notation) for name, series in others.items()}
    return Sheet(origin, notation, names, np.arange(len(frame)), loose, ready)


def frame_table(frame: pd.DataFrame, title: object = "X") -> Table:
    """Every column, in the type that the frame shows."""
    sheet = frame_sheet(frame, title)
    return sheet.table(dict.fromkeys(sheet.names))


def series_cells(name: str, series: pd.Series, origin: Origin, notation: Notation) -> Cells:
    is_text = False
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes = series.cat.codes.to_numpy()
        words = pa.array(map(category_name, series.cat.categories), pa.string())
        values = pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), words)
    elif isinstance(series.dtype, pd.PeriodDtype):
        values = pa.array(series.dt.to_timestamp())
    else:
        plain = series.sparse.to_dense() if isinstance(series.dtype, pd.SparseDtype) else series
        try:
            values = pa.array(plain, from_pandas=True)
        except (pa.ArrowException, OverflowError):  # mixed objects have no type, like the cells of a text file
            spelt = plain.astype(object).map(category_name, na_action="ignore")
            values, is_text = pa.array(spelt, pa.string(), from_pandas=True), True
        if pa.types.is_binary(values.type):  # as HDF5 files give text
            values = pa.array(plain.map(category_name, na_action="ignore"), pa.string(), from_pandas=True)
    chunked = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
    return Cells(name, chunked, origin, notation, is_text)
