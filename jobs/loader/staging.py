"""Hands an object to Spark, as a checked copy under a harmless name."""

import gzip
import json
import tempfile
from dataclasses import dataclass
from typing import IO, cast

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import lit

from loader.objects import Folder
from loader.records import column_names, read_records

# Says where a row stands in its object. No real column has spaces around its name.
PLACE = " Place "


@dataclass(frozen=True)
class Stager:
    spark: SparkSession
    source_format: str
    separator: str

    def read(self, key: str, body: IO[bytes], scratch: Folder) -> DataFrame:
        """Return the object's rows, after a first column PLACE."""
        if self.source_format == "parquet":
            scratch.write("source", body)
            rows = self.spark.read.parquet(scratch.url("source"))
            return rows.select(lit("a row"), "*").toDF(PLACE, *column_names(rows.columns))

        if key.lower().endswith(".gz"):
            body = cast(IO[bytes], gzip.GzipFile(fileobj=body))
        fields = {PLACE: "place"}
        with tempfile.TemporaryFile() as copy:
            for place, values in read_records(body, self.source_format, self.separator):
                row = {fields.setdefault(name, f"c{len(fields)}"): value for name, value in values.items()}
                copy.write(json.dumps({"place": place, **row}).encode() + b"\n")
            copy.seek(0)
            scratch.write("source", copy)
        schema = ", ".join(f"{field} STRING" for field in fields.values())
        return self.spark.read.json(scratch.url("source"), schema, mode="FAILFAST").toDF(*fields)
