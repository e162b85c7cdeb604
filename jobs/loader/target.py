"""What the load job needs of a target."""

from typing import Protocol

from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from loader.objects import Folder

# Every row names its object in this column, so that the object's rows can be replaced.
SOURCE_KEY = "source_key"


class Target(Protocol):
    def schema_for(self, offered: StructType) -> StructType:
        """Return the target's columns, given those of an object."""

    def replace(self, key: str, rows: DataFrame, scratch: Folder) -> None:
        """Make rows the only rows of key, all at once or not at all."""
