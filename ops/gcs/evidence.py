"""Gathers a Cloud Storage source's files, runs, partitions and ledger."""

from functools import partial

from ops.cloud import Cloud, remembered
from ops.gcs.periods import Feed, Object
from ops.ledger import read_ledger
from ops.objects import PEEK_BYTES, UnreadableFile, list_objects, peek, timestamp
from ops.partitions import read_partitions
from ops.runs import find_config, list_runs
from spec.sources import GcsSource


@remembered
def gather(cloud: Cloud, source: GcsSource) -> Feed:
    ledger = read_ledger(cloud, source.name)
    partitions = read_partitions(cloud, source, (source.table,))[source.table]
    config = find_config(cloud, source)
    runs, now = list_runs(cloud, config) if config else [], cloud.clock.now()
    listed = list_objects(cloud, source.bucket, "updated", prefix=source.path.fixed_start)
    objects = sorted(
        (Object(it["name"], int(it["size"]), timestamp(it["updated"])) for it in listed), key=lambda it: it.name
    )
    return Feed(source, now, objects, config, runs, partitions, ledger, partial(_any_rows, cloud, source))


def first_lines(cloud: Cloud, source: GcsSource, file: Object) -> list[str]:
    try:
        start = peek(cloud, source.bucket, file.name, file.size, file.updated)
    except UnreadableFile:  # Its run fails, which is reported.
        return ["?"] * (source.skip_leading_rows + 1)
    encoding = (source.encoding or "utf-8-sig").replace("UTF16", "UTF-16-").replace("UTF32", "UTF-32-")
    return start.decode(encoding, errors="replace").splitlines()


def _any_rows(cloud: Cloud, source: GcsSource, files: list[Object]) -> bool:
    """A CSV file with only its header loads nothing, and rightly so."""
    files = sorted((file for file in files if file.size), key=lambda file: -file.size)
    if source.file_format != "csv" or any(file.size > PEEK_BYTES for file in files):
        return bool(files)
    return any(line.strip() for file in files for line in first_lines(cloud, source, file)[source.skip_leading_rows :])
