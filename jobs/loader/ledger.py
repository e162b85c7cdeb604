"""What has been done already."""

import io
from collections.abc import Iterable
from dataclasses import dataclass

from loader.objects import Folder, Revision


@dataclass(frozen=True)
class Ledger:
    """A marker for each finished revision.

    Glue's bookmarks go by time and by whole runs: they can miss a slow upload,
    and one bad object would hold back all the others.
    """

    markers: Folder

    def mark(self, revision: Revision) -> None:
        self.markers.write(revision.id, io.BytesIO(revision.key.encode()))

    def unmarked(self, revisions: Iterable[Revision]) -> list[str]:
        done = self.markers.names()
        return [revision.key for revision in revisions if revision.id not in done]
