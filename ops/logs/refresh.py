"""Refreshes one log source: its events, its snapshots and its verdicts."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date
from functools import cache
from itertools import groupby

from google.api_core.exceptions import BadRequest

from ops.cloud import CLOUD_ERRORS, Cloud, column_paths, reason
from ops.findings import Finding, Kind, Severity, could_not_check
from ops.ledger import VERDICT, Entry, fingerprint, open_ledger
from ops.logs.archive import copy_to_archive
from ops.logs.evidence import Arrivals, Evidence, read_arrivals, read_raw_partitions
from ops.logs.late_files import late_file_tasks
from ops.logs.load_events import load_events
from ops.logs.load_snapshots import load_snapshots
from ops.logs.plan import (
    NOTHING_LOADED,
    Shape,
    Task,
    Way,
    event_tasks,
    files_task,
    mapping_of,
)
from ops.logs.snapshots import snapshot_task
from ops.logs.verdicts import new_verdicts
from ops.objects import UnreadableFile
from ops.outcomes import Loaded
from spec.days import describe_days
from spec.platform import SnapshotTable
from spec.sources import LogSource
from sql.mapping import MissingColumns, RawColumns, expressions
from sql.render import statement
from sql.zones import zone_of_row

DAYS_A_TRANSACTION = 31


class LogRefresh:
    def __init__(self, cloud: Cloud, source: LogSource) -> None:
        self.cloud, self.source, self.platform = cloud, source, source.platform
        self.raw_columns: Callable[[str], RawColumns] = cache(
            lambda table: column_paths(cloud.table(source.dataset, source.raw_table(table)))
        )
        self.zone = zone_of_row(cloud.stack, source)
        targets = cloud.created(source.events_table), cloud.created(self.platform.totals_table)
        self.shape = Shape(mapping_of(self.platform.fields, *targets), fingerprint(self.zone), fingerprint(targets[0]))
        labels = cloud.created(self.platform.labels_table)
        self.snapshot_shapes = {
            table.name: mapping_of(
                table.fields, table.labels, cloud.created(self.platform.snapshot_table(table)), labels
            )
            for table in self.platform.snapshots
        }

    def run(self) -> Iterator[Loaded | Finding]:
        cloud, source = self.cloud, self.source
        ledger, partitions = open_ledger(cloud, source.name, self.platform), read_raw_partitions(cloud, source)
        arrivals = None
        try:
            arrivals = read_arrivals(cloud, source, ledger) if source.access == "granted" else None
            copy_to_archive(cloud, source, arrivals.unarchived if arrivals and not cloud.only_validates else ())
        except CLOUD_ERRORS as error:  # New days can be loaded all the same.
            failure = could_not_check(source.name, "archive the files" if arrivals else "list the files", error)
            yield replace(failure, kind=Kind.ARCHIVE_BEHIND, severity=Severity.WARN) if arrivals else failure
        evidence = Evidence(source, cloud.clock.now(), arrivals or Arrivals(), partitions, ledger)
        notes: list[Entry] = []
        for table in self.platform.snapshots:
            yield from self._snapshots(evidence, table, notes)
        yield from self._events(evidence, notes, is_blind=arrivals is None and source.access == "granted")
        verdicts = new_verdicts(evidence) if arrivals else ()
        ledger.record(cloud, list({(entry.input, entry.day): entry for entry in (*verdicts, *notes)}.values()))
        if late := list(late_file_tasks(evidence, self.shape)):
            for task in late:
                yield from self._load(evidence, [task])
            ledger.record(cloud, list(new_verdicts(evidence)))

    def load_from_files(self, evidence: Evidence, day: date, tables: list[str]) -> list[Finding]:
        """For what no transfer run can load. Returns what went wrong."""
        ledger = open_ledger(self.cloud, self.source.name, self.platform)
        evidence = replace(evidence, ledger=ledger)
        tasks = [files_task(evidence, table, day, self.shape) for table in self.platform.events if table.name in tables]
        return [outcome for outcome in self._load(evidence, tasks) if isinstance(outcome, Finding)]

    def misplaced(self) -> set[tuple[str, date]]:
        totals = self.cloud.core(self.platform.totals_table)
        sql = statement("misplaced", totals=totals, source=self.source.name, zone=self.zone)
        return {(kind, day) for kind, day in self.cloud.query(sql, "refresh")}

    def _events(self, evidence: Evidence, notes: list[Entry], *, is_blind: bool) -> Iterator[Loaded | Finding]:
        """Adds to `notes` the entries that go with no change to core."""
        tasks = event_tasks(evidence, self.shape, cache(self.misplaced))
        if is_blind:  # A partition that has changed may now hold an hour twice.
            tasks = [task for task in tasks if not (task.old and task.way == Way.RAW)]
        for table in self.platform.events:
            if from_raw := [task for task in tasks if task.table == table and task.way == Way.RAW]:
                try:
                    expressions(self.platform.fields, self.raw_columns(table.name), table.kind)
                except MissingColumns as error:
                    yield self._failure(table.name, [task.day for task in from_raw], error)
                    tasks = [task for task in tasks if task.table != table or task.way != Way.RAW]
        days = [list(group) for _, group in groupby((it for it in tasks if it.way != Way.UNCHANGED), lambda it: it.day)]
        for start in range(0, len(days), DAYS_A_TRANSACTION):
            yield from self._load(evidence, [task for day in days[start : start + DAYS_A_TRANSACTION] for task in day])
        notes += [task.new for task in tasks if task.way == Way.UNCHANGED]
        emptied = {task.day for task in tasks if task.new.files_until == NOTHING_LOADED}
        notes += [Entry(VERDICT, day, evidence.now, verdict="incomplete") for day in emptied]

    def _load(self, evidence: Evidence, tasks: list[Task]) -> Iterator[Loaded | Finding]:
        try:
            done = load_events(self.cloud, evidence, tasks, self.raw_columns)
        except (BadRequest, MissingColumns, UnreadableFile) as error:
            if len(tasks) == 1:
                yield self._failure(tasks[0].table.name, [tasks[0].day], error)
            else:  # One bad partition must not hold up the others.
                yield from self._load(evidence, tasks[: len(tasks) // 2])
                yield from self._load(evidence, tasks[len(tasks) // 2 :])
        else:
            for task in done:
                yield Loaded(self.source.name, task.table.name, task.day, task.new.row_count or 0, task.way)

    def _snapshots(
        self, evidence: Evidence, table: SnapshotTable, notes: list[Entry], *, reads_files: bool = True
    ) -> Iterator[Loaded | Finding]:
        if not (task := snapshot_task(evidence, table, self.snapshot_shapes[table.name], reads_files=reads_files)):
            return
        file_days = [file.day for file in task.files]
        if not task.raw_days and not file_days:
            notes.append(task.entry)
            return
        try:
            rows = load_snapshots(self.cloud, evidence, table, task, self.raw_columns)
        except (BadRequest, MissingColumns, UnreadableFile) as error:
            yield self._failure(table.name, file_days, error)
            if file_days:  # One bad file must not hold up the other days.
                yield from self._snapshots(evidence, table, notes, reads_files=False)
        else:
            day = max(task.raw_days + file_days)
            yield Loaded(self.source.name, table.name, day, rows, Way.FILES if day in file_days else Way.RAW)

    def _failure(self, table: str, dates: list[date], error: Exception) -> Finding:
        where = f"{self.source.dataset}.{self.source.raw_table(table)}"
        what = f"{where}{f' for {describe_days(dates)}' if dates else ''} is not in the views"
        if isinstance(error, MissingColumns):
            fix = "Ask Google's support to add the field to the feed."
            return Finding(
                Kind.SCHEMA_CHANGE, Severity.PAGE, self.source.name, f"{what}: it has no column {error}.", fix, dates
            )
        fix = f"If a value is wrong, ask Google to deliver the file again. Then run {self.cloud.command('refresh')}"
        return Finding(Kind.REFRESH_FAILED, Severity.PAGE, self.source.name, f"{what}: {reason(error)}.", fix, dates)
