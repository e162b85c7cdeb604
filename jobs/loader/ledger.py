"""What has been done already."""

import io
import random
from collections.abc import Iterable
from dataclasses import dataclass

from loader.objects import Folder, Revision


@dataclass(frozen=True)
class Ledger:
    """A marker for each revision that was loaded, or that failed.

    Glue's bookmarks go by time and by whole runs: they can miss a slow upload,
    and one bad object would hold back all the others.
    """

    markers: Folder

    def mark(self, revision: Revision) -> None:
        self.markers.write(revision.id, io.BytesIO(revision.key.encode()))

    def mark_failed(self, revision: Revision) -> None:
        self.markers.write(f"failed/{revision.id}", io.BytesIO(revision.key.encode()))

    def pending(self, revisions: Iterable[Revision]) -> tuple[list[Revision], list[Revision]]:
        """Return the new revisions, and those that have failed, shuffled so that each gets its turn."""
        marked = self.markers.names()
        unloaded = [revision for revision in revisions if revision.id not in marked]
        failed = [revision for revision in unloaded if f"failed/{revision.id}" in marked]
        random.shuffle(failed)
        return [revision for revision in unloaded if f"failed/{revision.id}" not in marked], failed
