"""Refreshes one log source's configuration or match tables."""

from collections.abc import Iterator
from contextlib import suppress

from google.api_core.exceptions import BadRequest

from ops.cloud import CLOUD_ERRORS, Cloud
from ops.findings import Finding
from ops.ledger import open_ledger
from ops.logs.evidence import Arrivals, Evidence, read_arrivals, read_raw_partitions
from ops.logs.load_snapshots import load_snapshots
from ops.logs.plan import mapping_of
from ops.logs.raw import load_failure, raw_columns_of
from ops.logs.snapshots import SnapshotTask, snapshot_task
from ops.objects import UnreadableFile
from ops.outcomes import Loaded
from spec.platform import SnapshotTable
from spec.sources import LogSource
from sql.mapping import MissingColumns


def refresh_names(cloud: Cloud, source: LogSource) -> Iterator[Loaded | Finding]:
    platform, raw_columns = source.platform, raw_columns_of(cloud, source)
    ledger, partitions = open_ledger(cloud, source.name, platform), read_raw_partitions(cloud, source)
    arrivals, labels = Arrivals(), cloud.created(platform.labels_table)
    if source.access == "granted":
        with suppress(*CLOUD_ERRORS):  # The refresh of the events has reported it.
            arrivals = read_arrivals(cloud, source, ledger)
    evidence = Evidence(source, cloud.clock.now(), arrivals, partitions, ledger)
    created = {table.name: cloud.created(platform.snapshot_table(table)) for table in platform.snapshots}

    def plan(table: SnapshotTable, *, reads_files: bool = True) -> SnapshotTask | None:
        shape = mapping_of(table.fields, table.labels, created[table.name], labels)
        return snapshot_task(evidence, table, shape, reads_files=reads_files)

    def load(tasks: list[SnapshotTask]) -> Iterator[Loaded | Finding]:
        try:
            yield from load_snapshots(cloud, evidence, tasks, raw_columns)
        except (BadRequest, MissingColumns, UnreadableFile) as error:
            if len(tasks) > 1:  # One bad table must not hold up the others.
                yield from load(tasks[: len(tasks) // 2])
                yield from load(tasks[len(tasks) // 2 :])
                return
            [task] = tasks
            yield load_failure(cloud, source, task.table.name, [file.day for file in task.files], error)
            if task.files and (rest := plan(task.table, reads_files=False)):  # Nor one bad file the other days.
                yield from load([rest])

    if tasks := list(filter(None, map(plan, platform.snapshots))):
        yield from load(tasks)
