"""Glue job: load one object, or every object that is new, into the target."""

import base64
import importlib
import logging
import uuid

import boto3
from pyspark.sql import SparkSession

from loader.arguments import Arguments
from loader.casts import cast_rows
from loader.ledger import Ledger
from loader.objects import Folder, Revision
from loader.run import Run
from loader.staging import Stager
from loader.target import Target


def work_to_do(arguments: Arguments, source: Folder, ledger: Ledger) -> tuple[list[Revision], list[Revision]]:
    if "source-key-base64" in arguments:
        # Whichever revision is current gets loaded.
        return [Revision(base64.b64decode(arguments["source-key-base64"]).decode(), etag="", uploaded=0)], []
    suffixes = tuple(arguments.several("source-suffixes")) or ("",)
    return ledger.pending(revision for revision in source.revisions() if revision.key.endswith(suffixes))


def main() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(levelname)s %(message)s")
    logging.getLogger("loader").setLevel(logging.INFO)
    arguments = Arguments.from_command_line()
    s3 = boto3.client("s3")
    source = Folder.at(s3, arguments["source-url"])
    work = Folder.at(s3, arguments["work-url"])
    ledger = Ledger(work.sub(arguments["ledger-prefix"]))

    new, failed_before = work_to_do(arguments, source, ledger)
    if not new and not failed_before:
        logging.getLogger("loader").info("nothing is new")
        return

    spark = SparkSession.builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
    target: Target = importlib.import_module(f"loader.target_{arguments['target-kind']}").connect(spark, s3, arguments)
    stager = Stager(spark, arguments["source-format"], arguments["source-separator"])

    def load(key: str) -> Revision:
        scratch = work.sub(f"tmp/{uuid.uuid4().hex}/")
        try:
            revision, body = source.open(key)
            rows = cast_rows(stager.read(key, body, scratch), key, target)
            target.replace(key, rows, scratch)
            return revision
        finally:
            scratch.clear()

    Run(source, ledger, load).load_all(new, failed_before)


if __name__ == "__main__":
    main()
