"""Parquet in S3: one file for each object, so that replacing its rows is one write."""

from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructField, StructType

from loader.arguments import Arguments
from loader.objects import Folder, digest

# Types for your columns, in Spark's DDL, such as "id BIGINT, seen_at TIMESTAMP".
# Other columns keep their type, which for CSV and JSON is text: a guess could
# differ from one file to the next.
COLUMN_TYPES = ""


@dataclass(frozen=True)
class ParquetFiles:
    output: Folder
    declared: list[StructField]

    def schema_for(self, offered: StructType) -> StructType:
        return StructType(list({field.name.lower(): field for field in [*offered, *self.declared]}.values()))

    def replace(self, key: str, rows: DataFrame, scratch: Folder) -> None:
        written = scratch.sub("parquet/")
        rows.repartition(1).write.parquet(written.url(""))
        (part,) = (revision.key for revision in written.revisions() if revision.key.endswith(".parquet"))
        self.output.write(f"{digest(key)}.parquet", written.open(part)[1])


def connect(spark: SparkSession, s3: Any, arguments: Arguments) -> ParquetFiles:
    spark.conf.set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
    declared = spark.createDataFrame([], COLUMN_TYPES).schema.fields if COLUMN_TYPES else []
    return ParquetFiles(Folder.at(s3, arguments["target-url"]), declared)
