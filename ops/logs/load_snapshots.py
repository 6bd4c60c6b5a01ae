"""Builds and runs the transaction that brings some days of a configuration or match table into core."""

from collections.abc import Callable
from contextlib import ExitStack

from ops.cloud import Cloud
from ops.logs.evidence import Evidence
from ops.logs.load_events import Selection
from ops.logs.snapshots import SnapshotTask
from ops.logs.staging import staged
from ops.objects import UnreadableFile
from spec.platform import SnapshotTable
from sql.mapping import RawColumns, expressions
from sql.render import in_partitions, literal, name


def load_snapshots(
    cloud: Cloud, evidence: Evidence, table: SnapshotTable, task: SnapshotTask, raw_columns: Callable[[str], RawColumns]
) -> int:
    """Returns the rows of the newest day read."""
    source, platform = evidence.source, evidence.source.platform
    loads, rows = [], {day: evidence.partitions[table.name][day].rows for day in task.raw_days}
    if task.raw_days:
        columns = expressions(table.fields, raw_columns(table.name)) | {"seen_on": "DATE(_PARTITIONTIME)"}
        raw = name(cloud.stack.project, source.dataset, source.raw_table(table.name))
        loads.append(Selection(raw, columns, in_partitions(task.raw_days)))
    with ExitStack() as staging:
        for file in task.files:
            parts = staging.enter_context(staged(cloud, [file]))
            if not parts and not cloud.only_validates:
                raise UnreadableFile(f"gs://{file.bucket}/{file.name} has no header")
            for part in parts:
                columns = expressions(table.fields, part.columns) | {"seen_on": literal(file.day)}
                loads.append(Selection(part.table, columns, "TRUE"))
                rows[file.day] = part.rows
        if not loads:
            return 0
        evidence.ledger.commit(
            cloud,
            "load_snapshots",
            [task.entry],
            table=table,
            loads=loads,
            raw_days=task.raw_days,
            last_day=max(rows),
            withdrawn=task.withdrawn,
            latest=cloud.core(platform.snapshot_table(table)),
            labels=cloud.core(platform.labels_table),
        )
    return rows[max(rows)]
