"""One run of the load job."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from loader.errors import LoadError, describe
from loader.objects import Revision

OBJECTS_AT_ONCE = 4
RELOADS = 5
FAILURES_NAMED = 10

log = logging.getLogger(__name__)


def load_all(
    keys: list[str],
    load: Callable[[str], Revision],
    current: Callable[[str], Revision],
    mark: Callable[[Revision], None],
) -> None:
    """Load every key that can be loaded, then fail for those that cannot."""

    def load_newest(key: str) -> None:
        # Another run may have loaded a newer upload meanwhile, which ours has just replaced.
        for _ in range(RELOADS):
            loaded = load(key)
            if loaded == current(key):
                mark(loaded)
                return
        raise LoadError(f"it was replaced during each of {RELOADS} loads")

    def failure_of(key: str) -> str | None:
        try:
            load_newest(key)
        except Exception as error:
            failure = f"{key}: {describe(error)}"
            log.error("failed %s", failure, exc_info=not isinstance(error, LoadError))
            return failure
        log.info("loaded %s", key)
        return None

    with ThreadPoolExecutor(OBJECTS_AT_ONCE) as pool:
        failures = [failure for failure in pool.map(failure_of, keys) if failure]
    if failures:
        raise LoadError(f"{len(failures)} of {len(keys)} objects were not loaded. " + " | ".join(failures[:FAILURES_NAMED]))
