"""Gives rows the target's types. A value that does not fit is an error, never a null."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as f
from pyspark.sql.types import AtomicType, DataType, DateType, StringType, StructType, TimestampNTZType, TimestampType

from loader.errors import LoadError
from loader.staging import PLACE
from loader.target import SOURCE_KEY, Target

# Spark alone would read "12:30" as today, and drop a time or a zone that the type cannot hold.
DATE = r"^\s*\d{4}-\d\d?-\d\d?"
SHAPES: dict[DataType, str] = {
    DateType(): DATE + r"([ T]00:00(:00(\.0+)?)?)?\s*$",
    TimestampNTZType(): DATE + r"([ T][\d:.]+)?\s*$",
    TimestampType(): DATE,
}
# Spark takes a zone only after seconds, and ISO 8601 lets them out.
TIME_WITHOUT_SECONDS = r"^(\s*[\d-]+[ T]\d\d?:\d\d)(?![:\d])"


def cast_rows(rows: DataFrame, key: str, target: Target) -> DataFrame:
    """Return rows under the target's own names and types, with SOURCE_KEY added."""
    offered = StructType(rows.schema.fields[1:])
    wanted = {field.name.lower(): field for field in target.schema_for(offered)}
    if SOURCE_KEY in offered.names:
        raise LoadError(f"it has a column {SOURCE_KEY}, which the job fills itself; rename it")
    if unknown := [name for name in offered.names if name not in wanted]:
        raise LoadError(f"the target has no column {', '.join(unknown)}; add it there, or correct the object")

    # Numbered names need no quoting.
    numbered = rows.toDF(PLACE, *(f"c{i}" for i in range(len(offered))))
    results, faults = [f.lit(key).alias(SOURCE_KEY)], [f.lit(None).cast("string")]
    for i, field in enumerate(offered):
        column = wanted[field.name]
        result, failed = cast_column(f"c{i}", field.dataType, column.dataType, field.name)
        results.append(result.alias(column.name))
        fault = f": the value of {field.name} is not a valid {column.dataType.simpleString()}"
        faults.append(f.when(failed, f.concat(numbered[PLACE], f.lit(fault))))

    if first_fault := numbered.select(f.coalesce(*faults).alias("fault")).dropna().first():
        raise LoadError(first_fault[0])
    return numbered.select(*results)


def cast_column(name: str, have: DataType, want: DataType, label: str) -> tuple[Column, Column]:
    """Return the cast column, and one that is true where the cast failed."""
    if have.simpleString() == want.simpleString():
        return f.col(name), f.lit(False)
    if not (isinstance(have, AtomicType) and isinstance(want, AtomicType)):
        raise LoadError(f"column {label} is {have.simpleString()}, which cannot become {want.simpleString()}")

    # By way of text, so that 1.5 fails as an integer rather than becoming 1.
    text = f.col(name).cast(StringType())
    source = f"CAST({name} AS STRING)"
    if isinstance(want, TimestampType):
        source = f"regexp_replace({source}, r'{TIME_WITHOUT_SECONDS}', '$1:00')"
    result = f.expr(f"try_cast({source} AS {want.simpleString()})")
    fits = result.isNotNull() & text.rlike(SHAPES.get(want, ""))
    return result, (f.trim(text) != "") & ~fits
