"""Short-lived tables in the core dataset, for files that adferry loads itself."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import uuid4

from google.cloud import bigquery

from ops.cloud import CLOUD_ERRORS, Cloud
from spec.days import DAY


@contextmanager
def scratch_table(cloud: Cloud, schema: list[bigquery.SchemaField]) -> Iterator[str]:
    """Yields its name."""
    name = f"staging_{uuid4().hex}"
    table = bigquery.Table(cloud.table_id(cloud.stack.core_dataset, name), schema)
    table.expires = cloud.clock.now() + DAY  # In case this process is killed.
    cloud.bigquery.create_table(table, exists_ok=True)
    try:
        yield name
    finally:
        with suppress(*CLOUD_ERRORS):
            cloud.bigquery.delete_table(table)
