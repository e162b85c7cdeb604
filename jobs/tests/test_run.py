import io

import pytest

from loader.errors import LoadError
from loader.ledger import Ledger
from loader.run import load_all


def test_a_bad_object_fails_the_run_and_holds_back_no_other(bucket):
    source, ledger = bucket.sub("in/"), Ledger(bucket.sub("loaded/"))
    for name in ["_first", "bad", "[last]*", "folder/"]:
        source.write(name, io.BytesIO())

    def load(key):
        if key == "in/bad":
            raise LoadError("line 2 is malformed")
        return source.current(key)

    with pytest.raises(LoadError, match=r"1 of 3 objects .* in/bad: line 2 is malformed"):
        load_all(ledger.unmarked(source.revisions()), load, source.current, ledger.mark)

    assert ledger.unmarked(source.revisions()) == ["in/bad"]
    source.write("_first", io.BytesIO(b"replaced"))
    assert ledger.unmarked(source.revisions()) == ["in/_first", "in/bad"]


def test_an_object_replaced_during_its_load_is_loaded_again(bucket):
    bucket.write("a", io.BytesIO(b"old"))
    loaded, marked = [], []

    def load(key):
        revision, body = bucket.open(key)
        loaded.append(body.read())
        bucket.write("a", io.BytesIO(b"new"))
        return revision

    load_all(["a"], load, bucket.current, marked.append)

    assert loaded == [b"old", b"new"]
    assert marked == [bucket.current("a")]
