"""Writes the Parquet files in this folder, as pandas, polars and pyarrow save the town of the tests."""

import datetime
import decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

here = Path(__file__).parent
town = {
    "id": [1, 2, 3],
    "name": ["Zoë", "007", "Lee, Ann"],
    "age": [9, 71, 38],
    "income": [0.0, 1250.5, 0.25],
    "insured": [True, False, True],
    "health": ["Well", "Ill", "Well"],
    "rooms": [None, 2, 4],
    "household": ["h1", "h2", "h1"],
    "mother": [3, None, 2],
}

# pandas turns `rooms` and `mother` into doubles, and a category into a dictionary.
frame = pd.DataFrame(town).astype({"health": "category"})
frame.to_parquet(here / "pandas.parquet")
frame.to_parquet(here / "gzip.parquet", compression="gzip")

pl.DataFrame(town).with_columns(pl.col("household").cast(pl.Categorical)).write_parquet(here / "polars.parquet")

# These are the types that R's data frames have in Arrow: doubles, 32-bit integers and factors.
table = pa.table(town)
types = {"id": pa.float64(), "age": pa.float64(), "rooms": pa.int32(), "mother": pa.int32(), "name": pa.large_string()}
columns = {name: table[name].cast(types.get(name, table[name].type)) for name in town}
columns["health"] = table["health"].dictionary_encode()
pq.write_table(pa.table(columns), here / "doubles.parquet", compression="none", data_page_version="2.0", row_group_size=2)

other = {
    "position": [{"x": 1.5, "y": 2.0}, None],
    "nothing": [None, None],
    "born": [datetime.date(2000, 1, 2)] * 2,
    "price": [decimal.Decimal("1.50")] * 2,
    "scores": [[1, 2], [3, 4]],
    "large": [1.0, 1e17],
    "half": [2.0, 2.5],
    "wide": [255, 256],
}
pq.write_table(pa.table(other), here / "other-types.parquet")
