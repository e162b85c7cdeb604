"""An Iceberg table in S3 Tables."""

import threading
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import lit
from pyspark.sql.types import StructType

from loader.arguments import Arguments
from loader.ddl_files import DdlFiles
from loader.errors import LoadError, describe
from loader.objects import Folder
from loader.statements import quote_name
from loader.target import SOURCE_KEY

COMMIT_ATTEMPTS = 4
# How Iceberg says that another run, or S3's own compaction, committed first.
CONFLICTS = ("Found conflicting", "Missing required files to delete", "Commit failed")
# No real column has spaces around its name.
REPLACES = " Replaces "


@dataclass(frozen=True)
class IcebergTable:
    spark: SparkSession
    table: str
    schema: StructType
    one_commit_at_a_time: threading.Lock = field(default_factory=threading.Lock)

    def schema_for(self, offered: StructType) -> StructType:
        return self.schema

    def replace(self, key: str, rows: DataFrame, scratch: Folder) -> None:
        # One extra row matches, and so deletes, the old rows; the others match none
        # and are inserted. That is one commit, and works on files that compaction has mixed.
        changes = rows.unionByName(self.spark.range(1).select(lit(key).alias(REPLACES)), allowMissingColumns=True)
        columns = [quote_name(name) for name in rows.columns]
        merge = f"""
            MERGE INTO {self.table} AS stored USING changes
            ON stored.{SOURCE_KEY} = changes.`{REPLACES}` AND stored.{SOURCE_KEY} = decode(X'{key.encode().hex()}', 'UTF-8')
            WHEN MATCHED THEN DELETE
            WHEN NOT MATCHED AND changes.`{REPLACES}` IS NULL
            THEN INSERT ({", ".join(columns)}) VALUES ({", ".join(f"changes.{name}" for name in columns)})"""
        with self.one_commit_at_a_time:
            changes.createOrReplaceTempView("changes")
            self.commit(merge)

    def commit(self, statement: str) -> None:
        for attempt in range(1, COMMIT_ATTEMPTS + 1):
            try:
                self.spark.catalog.refreshTable(self.table)
                self.spark.sql(statement)
                return
            except Exception as error:
                if attempt == COMMIT_ATTEMPTS or not describe(error).startswith(CONFLICTS):
                    raise


def connect(spark: SparkSession, s3: Any, arguments: Arguments) -> IcebergTable:
    DdlFiles.of(s3, arguments).wait(int(arguments["ddl-wait-seconds"]))
    table = f"{quote_name(arguments['table-namespace'])}.{quote_name(arguments['table-name'])}"
    if not spark.catalog.tableExists(table):
        raise LoadError(f"there is no table {table} yet; upload jobs/sql/create_table.sql to {arguments['ddl-url']}")
    schema = spark.table(table).schema
    if SOURCE_KEY not in schema.names:
        raise LoadError(f"each row must name its object; upload a .sql file with: ALTER TABLE {table} ADD COLUMN {SOURCE_KEY} STRING")
    return IcebergTable(spark, table, schema)
