import io
import os
from datetime import UTC, datetime

import pytest
from pyspark.sql import SparkSession

from loader.objects import Folder, digest


class MemoryS3:
    """The calls of boto3's client that Folder makes, on one bucket."""

    def __init__(self):
        self.content = {}

    def head_object(self, Bucket, Key):
        body = self.content[Key]
        return {"Key": Key, "Size": len(body), "ETag": digest(body), "LastModified": datetime(2026, 1, 1, tzinfo=UTC)}

    def get_object(self, Bucket, Key):
        return {**self.head_object(Bucket, Key), "Body": io.BytesIO(self.content[Key])}

    def upload_fileobj(self, body, bucket, key):
        self.content[key] = body.read()

    def delete_object(self, Bucket, Key):
        del self.content[Key]

    def get_paginator(self, operation):
        return self

    def paginate(self, Bucket, Prefix):
        return [{"Contents": [self.head_object(Bucket, key)]} for key in sorted(self.content) if key.startswith(Prefix)]


@pytest.fixture
def bucket():
    return Folder(MemoryS3(), "bucket", "")


@pytest.fixture(scope="session")
def spark():
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {"spark.ui.enabled": "false", "spark.sql.session.timeZone": "UTC"}
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
