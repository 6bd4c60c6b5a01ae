"""Loads files into short-lived tables of our own. The connector's tables are never written to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from uuid import uuid4

from google.cloud import bigquery

from ops.cloud import CLOUD_ERRORS, Cloud
from ops.logs.files import LogFile, header
from spec.days import DAY
from sql.mapping import column_name


@dataclass(frozen=True)
class Staged:
    table: str
    columns: dict[str, str]
    rows: int


@contextmanager
def staged(cloud: Cloud, files: Iterable[LogFile]) -> Iterator[list[Staged]]:
    """One all-STRING table for each distinct header, since a load job reads by position."""
    by_header: dict[tuple[str, ...], list[LogFile]] = defaultdict(list)
    for file in files:
        by_header[header(cloud, file)].append(file)
    by_header.pop((), None)
    if cloud.only_validates:
        by_header.clear()
    with ExitStack() as tables:
        yield [tables.enter_context(_load(cloud, titles, group)) for titles, group in by_header.items()]


@contextmanager
def _load(cloud: Cloud, titles: tuple[str, ...], files: list[LogFile]) -> Iterator[Staged]:
    name = f"staging_{uuid4().hex}"
    columns = dict.fromkeys(map(column_name, titles), "STRING")
    table = bigquery.Table(
        cloud.table_id(cloud.stack.core_dataset, name), [bigquery.SchemaField(*it) for it in columns.items()]
    )
    table.expires = cloud.clock.now() + DAY  # In case this process is killed.
    cloud.bigquery.create_table(table, exists_ok=True)
    try:
        config = bigquery.LoadJobConfig(skip_leading_rows=1, allow_quoted_newlines=True, labels=cloud.labels("refresh"))
        uris = [f"gs://{file.bucket}/{file.name}" for file in files]
        cloud.bigquery.load_table_from_uri(uris, table, job_config=config).result()
        yield Staged(cloud.core(name), columns, cloud.bigquery.get_table(table).num_rows or 0)
    finally:
        with suppress(*CLOUD_ERRORS):
            cloud.bigquery.delete_table(table)
