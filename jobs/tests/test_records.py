import io

import pytest

from loader.errors import LoadError
from loader.records import read_records


def values(content, source_format="csv", separator=","):
    return [row for _, row in read_records(io.BytesIO(content), source_format, separator)]


@pytest.mark.parametrize(
    "saved",
    [
        b'id,note\n1,"a, ""b""\nc"\n',
        b'\xef\xbb\xbf"ID", Note \r\n1,"a, ""b""\nc"\r\n\r\n',
        b'\nsep=,\nid,note,,\n1,"a, ""b""\nc",,\n,,,',
    ],
)
def test_csv_reads_the_same_however_it_was_saved(saved):
    assert values(saved) == [{"id": "1", "note": 'a, "b"\nc'}]


def test_another_separator_is_a_setting():
    assert values(b"id;price\n1;2,50\n", separator=";") == [{"id": "1", "price": "2,50"}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"id;note\n1;a\n", "separated by ';', but the job's separator is ','"),
        (b"id,note\n1\n", "line 2 has 1 fields"),
        (b"id,note\n1,a\n2,b,c\n", "line 3 has 3 fields"),
        (b'id,note\n1,"open\n2,b\n', "line 3 is malformed"),
        (b"id,ID\n1,2\n", "column 2 is named 'id'"),
        (b"id,note\n1,caf\xe9\n", "not UTF-8"),
    ],
)
def test_malformed_csv_is_named(content, message):
    with pytest.raises(LoadError, match=message):
        values(content)


@pytest.mark.parametrize(
    "saved",
    [
        b'{"id":1.10,"tags":{"a":[1,true]}}\n{"id":null}\n',
        b'\xef\xbb\xbf[{"ID":1.10,"tags":{"a":[1,true]}},{"id":null}]',
        b'{\r\n "id": 1.10,\r\n "tags": {"a": [1, true]}\r\n}\r\n\r\n{"id": null}',
    ],
)
def test_json_reads_the_same_however_it_was_saved(saved):
    assert values(saved, "json") == [{"id": "1.10", "tags": '{"a":[1,true]}'}, {"id": None}]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b'{"id":1}\n{"id":}\n', "line 2 is malformed"), (b'{"id":1}\n7\n', "record 2 is not"), (b'{"a":1,"a":2}', "named 'a'")],
)
def test_malformed_json_is_named(content, message):
    with pytest.raises(LoadError, match=message):
        values(content, "json")
