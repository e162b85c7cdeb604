from types import SimpleNamespace

import pytest
from pyspark.sql.functions import col, lit

from loader.casts import cast_rows
from loader.errors import LoadError
from loader.staging import PLACE


def cast(spark, value, column_type, name="a.b"):
    rows = spark.range(1).select(lit("line 2").alias(PLACE), lit(value).alias(name))
    schema = spark.sql(f"SELECT CAST(NULL AS {column_type}) AS `A.b`").schema
    result = cast_rows(rows, "in/x.csv", SimpleNamespace(schema_for=lambda offered: schema))
    assert result.columns == ["source_key", "A.b"]
    return result.select(col("`A.b`").cast("string")).first()[0]


@pytest.mark.parametrize(
    ("value", "column_type", "want"),
    [
        (" 7 ", "INT", "7"),
        ("", "INT", None),
        ("", "STRING", ""),
        ("2026-01-01T09:00+09:00", "TIMESTAMP", "2026-01-01 00:00:00"),
        ("2026-01-01T00:00Z", "TIMESTAMP", "2026-01-01 00:00:00"),
        ("2026-01-01 09:00:01.5", "TIMESTAMP_NTZ", "2026-01-01 09:00:01.5"),
    ],
)
def test_a_value_gets_the_targets_type(spark, value, column_type, want):
    assert cast(spark, value, column_type) == want


@pytest.mark.parametrize(
    ("value", "column_type"),
    [
        ("abc", "INT"),
        (1.5, "INT"),
        ("3000000000", "INT"),
        ("12:30", "TIMESTAMP"),
        ("2026-02-30", "DATE"),
        ("2026-01-01 or so", "DATE"),
        ("2026-01-01T09:00:00+09:00", "TIMESTAMP_NTZ"),
    ],
)
def test_a_failed_cast_is_named_and_never_a_null(spark, value, column_type):
    with pytest.raises(LoadError, match=r"line 2: the value of a\.b is not a valid"):
        cast(spark, value, column_type)


def test_a_column_that_the_target_lacks_is_not_dropped(spark):
    with pytest.raises(LoadError, match="the target has no column extra"):
        cast(spark, "1", "INT", name="extra")
