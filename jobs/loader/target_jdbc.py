"""A database table. Spark fills a staging table, and one transaction swaps the rows in."""

import json
import time
import uuid
from dataclasses import dataclass
from typing import Any

import boto3
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from loader.arguments import Arguments
from loader.database import Database, quote
from loader.errors import LoadError
from loader.objects import Folder
from loader.privileges import STAGING_SCHEMA, check_privileges
from loader.target import SOURCE_KEY

# No Glue run lasts longer, so an older staging table was left by one that was killed.
LONGEST_RUN_SECONDS = 7 * 24 * 3600
CONNECTIONS_PER_OBJECT = 2


@dataclass(frozen=True)
class DatabaseTable:
    database: Database
    table: str
    schema: StructType

    def schema_for(self, offered: StructType) -> StructType:
        return self.schema

    def replace(self, key: str, rows: DataFrame, scratch: Folder) -> None:
        staging = quote(STAGING_SCHEMA, f"load_{int(time.time())}_{uuid.uuid4().hex}")
        columns = ", ".join(map(quote, rows.columns))
        with self.database.transaction() as db:
            db.run(f"CREATE TABLE {staging} AS SELECT {columns} FROM {self.table} WHERE 1 = 0")
        try:
            rows.coalesce(CONNECTIONS_PER_OBJECT).write.jdbc(self.database.url, staging, "append", self.database.properties)
            with self.database.transaction() as db:
                # Two loads of one key would each miss the other's new rows.
                if self.database.is_redshift:
                    db.run(f"LOCK {self.table}")
                else:
                    db.run("SELECT pg_advisory_xact_lock(hashtext(?::text))", key)
                db.run(f"DELETE FROM {self.table} WHERE {SOURCE_KEY} = ?", key)
                db.run(f"INSERT INTO {self.table} ({columns}) SELECT {columns} FROM {staging}")
        finally:
            with self.database.transaction() as db:
                db.run(f"DROP TABLE {staging}")


def connect(spark: SparkSession, s3: Any, arguments: Arguments) -> DatabaseTable:
    database = Database(spark, arguments["jdbc-url"], *read_login(arguments["jdbc-secret"]))
    schema_name, table_name = arguments["jdbc-table"].split(".")
    check_privileges(database, schema_name, table_name)
    drop_abandoned_staging(database)

    table = quote(schema_name, table_name)
    schema = spark.read.jdbc(database.url, table, properties=database.properties).schema
    if SOURCE_KEY not in schema.names:
        raise LoadError(f"each row must name its object; run: ALTER TABLE {table} ADD COLUMN {SOURCE_KEY} varchar(1024)")
    return DatabaseTable(database, table, schema)


def read_login(secret_arn: str) -> tuple[str, str]:
    secret = boto3.client("secretsmanager").get_secret_value(SecretId=secret_arn)
    try:
        login = json.loads(secret["SecretString"])
        return str(login["username"]), str(login["password"])
    except (KeyError, TypeError, ValueError):
        raise LoadError(f"the secret {secret_arn} must be JSON with the keys username and password") from None


def drop_abandoned_staging(database: Database) -> None:
    query = "SELECT tablename FROM pg_tables WHERE schemaname = ? AND tableowner = current_user AND tablename ~ '^load_[0-9]+_'"
    with database.transaction() as db:
        for (name,) in db.run(query, STAGING_SCHEMA):
            if int(name.split("_")[1]) < time.time() - LONGEST_RUN_SECONDS:
                db.run(f"DROP TABLE IF EXISTS {quote(STAGING_SCHEMA, name)}")
