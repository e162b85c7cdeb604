"""Strict readers for CSV and JSON.

Spark's own, even in FAILFAST mode, let an unclosed quote swallow the rest of a
file, replace undecodable bytes, and can stop after a file's first JSON value.
"""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

from loader.errors import LoadError

MAX_FIELD_CHARACTERS = 16 << 20
MAX_DOCUMENT_CHARACTERS = 256 << 20
SEPARATORS = ",;\t|"
NOT_SPACE = re.compile(r"\S")

# Where a record stands in its object, and its values as text, by column.
Record = tuple[str, dict[str, str | None]]


def read_records(body: IO[bytes], source_format: str, separator: str) -> Iterator[Record]:
    text = io.TextIOWrapper(body, encoding="utf-8-sig", newline="")
    try:
        yield from read_csv(text, separator) if source_format == "csv" else read_json(text)
    except UnicodeDecodeError:
        raise LoadError("it is not UTF-8 text; save it as UTF-8, or check the job's format") from None


def column_names(written: Iterable[str]) -> list[str]:
    """Fold names to lower case, which is also the only case that Athena can see."""
    names = [name.strip().lower() for name in written]
    for position, name in enumerate(names):
        if not name or name in names[:position]:
            raise LoadError(f"column {position + 1} is named {name!r}; each needs a name of its own")
    return names


def read_csv(text: IO[str], separator: str) -> Iterator[Record]:
    csv.field_size_limit(MAX_FIELD_CHARACTERS)
    header_line, skipped = "", -1
    while not header_line.strip() or header_line.strip("\r\n").lower() == f"sep={separator}":
        header_line, skipped = text.readline(), skipped + 1
        if not header_line:
            return
    check_separator(header_line, separator)

    rows = csv.reader(chain([header_line], text), delimiter=separator, strict=True)
    try:
        header = next(rows)
        # Spreadsheets save cells that were once used as empty columns and rows.
        names = column_names(without_blank_end(header))
        for row in rows:
            place = f"line {rows.line_num + skipped}"
            if not "".join(row).strip():
                continue
            if len(row) < len(names) or len(without_blank_end(row)) > len(names):
                raise LoadError(f"{place} has {len(row)} fields, but the header has {len(names)}")
            yield place, dict(zip(names, row, strict=False))
    except csv.Error as error:
        raise LoadError(f"line {rows.line_num + skipped} is malformed ({error}); check its quotes") from None


def without_blank_end(fields: list[str]) -> list[str]:
    end = len(fields)
    while end and not fields[end - 1].strip():
        end -= 1
    return fields[:end]


def check_separator(header_line: str, separator: str) -> None:
    unquoted = "".join(header_line.split('"')[::2])
    commonest = max(SEPARATORS, key=unquoted.count)
    if unquoted.count(commonest) > unquoted.count(separator):
        raise LoadError(f"its header is separated by {commonest!r}, but the job's separator is {separator!r}; change Separator in stack.go")


class Number(str):
    """A JSON number as it was written, so that no digit is lost."""


class Pairs(list[tuple[str, object]]):
    """A JSON object, with any repeated name still in it."""


decoder = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=Number, object_pairs_hook=Pairs)


def read_json(text: IO[str]) -> Iterator[Record]:
    """Read objects, or arrays of them, each on a line or spread over several."""
    count = 0
    for value in json_values(text):
        for item in value if type(value) is list else [value]:
            count += 1
            if not isinstance(item, Pairs):
                raise LoadError(f"record {count} is not a JSON object")
            names = column_names(name for name, _ in item)
            values = (v if v is None or isinstance(v, str) else json_text(v) for _, v in item)
            yield f"record {count}", dict(zip(names, values, strict=True))


def json_values(text: IO[str]) -> Iterator[object]:
    for line_number, line in enumerate(text, 1):
        try:
            if line.strip():
                yield decoder.decode(line)
        except json.JSONDecodeError:
            yield from spread_json_values(line + text.read(MAX_DOCUMENT_CHARACTERS), line_number)


def spread_json_values(document: str, first_line: int) -> Iterator[object]:
    if len(document) > MAX_DOCUMENT_CHARACTERS:
        raise LoadError(f"line {first_line} is malformed, or starts a document of over 256 MiB; write one object on each line")
    position = 0
    try:
        while start := NOT_SPACE.search(document, position):
            value, position = decoder.raw_decode(document, start.start())
            yield value
    except json.JSONDecodeError as error:
        raise LoadError(f"line {first_line + error.lineno - 1} is malformed ({error.msg})") from None


def json_text(value: object) -> str:
    if isinstance(value, Number):
        return value
    if isinstance(value, Pairs):
        return "{" + ",".join(f"{json_text(name)}:{json_text(item)}" for name, item in value) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(json_text, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
