"""S3, by exact key.

Spark never sees an uploaded name: it would skip those that start with _ or .,
and read [, { and * as globs.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO, Any


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()


@dataclass(frozen=True)
class Revision:
    """One upload of a key."""

    key: str
    etag: str
    uploaded: int

    @classmethod
    def of(cls, key: str, described: dict[str, Any]) -> "Revision":
        return cls(key, described["ETag"], int(described["LastModified"].timestamp()))

    @property
    def id(self) -> str:
        return digest(self.key, self.etag, self.uploaded)


@dataclass(frozen=True)
class Folder:
    """A prefix of a bucket. A `key` is whole; a `name` follows the prefix."""

    s3: Any
    bucket: str
    prefix: str

    @classmethod
    def at(cls, s3: Any, url: str) -> "Folder":
        bucket, _, prefix = url.removeprefix("s3://").partition("/")
        return cls(s3, bucket, prefix)

    def sub(self, name: str) -> "Folder":
        return replace(self, prefix=self.prefix + name)

    def url(self, name: str) -> str:
        return f"s3://{self.bucket}/{self.prefix}{name}"

    def revisions(self) -> Iterator[Revision]:
        """List the objects in key order, without the console's folder markers."""
        for page in self.s3.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=self.prefix):
            for entry in page.get("Contents", []):
                if entry["Size"] > 0 or not entry["Key"].endswith("/"):
                    yield Revision.of(entry["Key"], entry)

    def names(self) -> set[str]:
        return {revision.key.removeprefix(self.prefix) for revision in self.revisions()}

    def current(self, key: str) -> Revision:
        return Revision.of(key, self.s3.head_object(Bucket=self.bucket, Key=key))

    def open(self, key: str) -> tuple[Revision, IO[bytes]]:
        response = self.s3.get_object(Bucket=self.bucket, Key=key)
        return Revision.of(key, response), response["Body"]

    def write(self, name: str, content: IO[bytes]) -> None:
        self.s3.upload_fileobj(content, self.bucket, self.prefix + name)

    def clear(self) -> None:
        for revision in list(self.revisions()):
            self.s3.delete_object(Bucket=self.bucket, Key=revision.key)
