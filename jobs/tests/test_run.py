import io

import pytest

from loader.errors import LoadError
from loader.ledger import Ledger
from loader.run import FAILURES_THAT_END_RETRYING, OBJECTS_AT_ONCE, Run


def run_once(bucket, is_bad):
    """Return the keys that a scheduled run tries, and its error."""
    source, ledger, tried = bucket.sub("in/"), Ledger(bucket.sub("loaded/")), []

    def load(key):
        tried.append(key)
        if is_bad(key):
            raise LoadError("line 2 is malformed")
        return source.current(key)

    try:
        Run(source, ledger, load).load_all(*ledger.pending(source.revisions()))
    except LoadError as error:
        return sorted(tried), str(error)
    return sorted(tried), None


def test_a_bad_object_fails_the_run_and_holds_back_no_other(bucket):
    for name in ["_first", "bad", "[last]*", "folder/"]:
        bucket.write(f"in/{name}", io.BytesIO())

    tried, error = run_once(bucket, lambda key: key == "in/bad")
    assert tried == ["in/[last]*", "in/_first", "in/bad"]
    assert error == "1 of 3 objects were not loaded. in/bad: line 2 is malformed"

    bucket.write("in/_first", io.BytesIO(b"replaced"))
    assert run_once(bucket, lambda key: False) == (["in/_first", "in/bad"], None)
    assert run_once(bucket, pytest.fail) == ([], None)


def test_a_heap_of_bad_objects_fills_only_one_run_and_all_load_after_the_cure(bucket):
    for i in range(200):
        bucket.write(f"in/bad{i}", io.BytesIO())
    assert len(run_once(bucket, lambda key: True)[0]) == 200

    bucket.write("in/new", io.BytesIO())
    tried, error = run_once(bucket, lambda key: "bad" in key)
    assert "in/new" in tried
    assert len(tried) <= 1 + FAILURES_THAT_END_RETRYING + OBJECTS_AT_ONCE
    assert error.startswith("200 of 201")

    tried, error = run_once(bucket, lambda key: False)
    assert (len(tried), error) == (200, None)


def test_an_object_replaced_during_its_load_is_loaded_again(bucket):
    source, ledger, loaded = bucket.sub("in/"), Ledger(bucket.sub("loaded/")), []
    source.write("a", io.BytesIO(b"old"))

    def load(key):
        revision, body = source.open(key)
        loaded.append(body.read())
        source.write("a", io.BytesIO(b"new"))
        return revision

    Run(source, ledger, load).load_all(list(source.revisions()), [])

    assert loaded == [b"old", b"new"]
    assert ledger.pending(source.revisions()) == ([], [])
