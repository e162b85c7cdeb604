"""One run of the load job."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from loader.errors import LoadError, describe
from loader.ledger import Ledger
from loader.objects import Folder, Revision

OBJECTS_AT_ONCE = 4
RELOADS = 5
FAILURES_NAMED = 10
# Otherwise a heap of objects that can never load would fill, and bill, every run.
FAILURES_THAT_END_RETRYING = 25

log = logging.getLogger(__name__)


@dataclass
class Run:
    source: Folder
    ledger: Ledger
    # Loads a key, and returns the revision that it found there.
    load: Callable[[str], Revision]
    failures: list[str] = field(default_factory=list)
    loaded: list[str] = field(default_factory=list)

    def load_all(self, new: list[Revision], failed_before: list[Revision]) -> None:
        """Load every object that can be loaded, then fail for those that cannot."""
        with ThreadPoolExecutor(OBJECTS_AT_ONCE) as pool:
            list(pool.map(self.attempt, new))
            list(pool.map(self.retry, failed_before))
        if self.failures:
            total = len(new) + len(failed_before)
            raise LoadError(f"{total - len(self.loaded)} of {total} objects were not loaded. " + " | ".join(self.failures[:FAILURES_NAMED]))

    def retry(self, revision: Revision) -> None:
        if len(self.failures) < FAILURES_THAT_END_RETRYING:
            self.attempt(revision)

    def attempt(self, revision: Revision) -> None:
        try:
            self.load_newest(revision.key)
        except Exception as error:
            failure = f"{revision.key}: {describe(error)}"
            log.error("failed %s", failure, exc_info=not isinstance(error, LoadError))
            self.failures.append(failure)
            self.ledger.mark_failed(revision)
        else:
            log.info("loaded %s", revision.key)
            self.loaded.append(revision.key)

    def load_newest(self, key: str) -> None:
        # Another run may have loaded a newer upload meanwhile, which ours has just replaced.
        for _ in range(RELOADS):
            loaded = self.load(key)
            if loaded == self.source.current(key):
                self.ledger.mark(loaded)
                return
        raise LoadError(f"it was replaced during each of {RELOADS} loads")
