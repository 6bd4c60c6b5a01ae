"""The tables that the stack owns. They hold users' history: add a column, but never drop or retype one."""

from dataclasses import dataclass, replace

from spec.exports import STANDARD_REPORTS, Report
from spec.platform import Field, Platform, SnapshotTable
from spec.reconcile import METRICS
from spec.sources import PLATFORMS, ExportSource, GcsSource, LogSource, Source
from spec.stack import Stack

INGESTION_TIME = "_PARTITIONTIME"
COUNTS = ("impressions", "clicks", "post_click_conversions", "post_view_conversions", "conversions")


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    description: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    columns: tuple[Column, ...]
    cluster_by: tuple[str, ...]
    partition_by: str | None = None
    holds: tuple[Source, ...] = ()
    """The sources whose data is in it. Empty if it belongs to the whole stack."""
    grain: str = "DAY"
    guards: tuple[str, ...] = ()
    """What the stack file says about its columns. Taking any of it back would lose data."""
    is_derived: bool = False
    """Worked out again from other core tables, so dropping it loses nothing."""


_SOURCE = Column("source", "STRING", "The source's name in the stack file.")
_PLACE = (
    Column("date", "DATE", "The event's day in its advertiser's time zone."),
    Column("raw_date", "DATE", "The raw partition that the row came from."),
    Column("kind", "STRING", "The kind of event, which also names the raw table."),
)

LEDGER = Table(
    "ledger",
    "What refresh has loaded. One row per source, input and day.",
    (
        _SOURCE,
        Column("input", "STRING", "A raw table; `day` for a day's verdict; `revision` for the source's guard row."),
        Column("day", "DATE", "The raw partition, if the input is loaded one partition at a time."),
        Column("stamp", "TIMESTAMP", "When the input had last changed, as read before it was loaded."),
        Column("row_count", "INT64", "The input's rows at that time."),
        Column("byte_count", "INT64", "The input's bytes at that time."),
        Column("shape", "STRING", "A hash of the settings and mapping that shaped the rows."),
        Column("files_until", "TIMESTAMP", "If loaded from files, not the raw table: the newest file's time."),
        Column("verdict", "STRING", "Whether a day was complete; the hours that a load lacked; or an input's fault."),
        Column("dates", "ARRAY<DATE>", "The core partitions written; an export's span; or the days delivered twice."),
        Column("revision", "INT64", "The source's revision when the row was written."),
    ),
    cluster_by=("source", "input"),
)


def total_name(field: str) -> str:
    """The rollup holds whole currency units."""
    return field.removesuffix("_nanos")


def metrics_of(platform: Platform) -> tuple[str, ...]:
    return (*COUNTS, *map(total_name, platform.sums))


def _columns(fields: tuple[Field, ...]) -> tuple[Column, ...]:
    return tuple(Column(field.name, field.reading.type, f"From {field.raw[0]}.") for field in fields)


def events_table(source: LogSource) -> Table:
    description = f"The events of the source {source.name}. One row per event."
    columns = (*_PLACE, *_columns(source.platform.fields))
    return Table(source.events_table, description, columns, ("advertiser_id", "kind"), "date", (source,))


def totals_table(platform: Platform, sources: tuple[LogSource, ...] = ()) -> Table:
    columns = (
        _SOURCE,
        *_PLACE,
        Column("zone", "STRING", "The time zone of `date`."),
        *(Column(name, "STRING") for name in platform.grain),
        *(Column(name, "INT64") for name in COUNTS),
        *(Column(total_name(name), "NUMERIC", "In whole currency units.") for name in platform.sums),
    )
    description = f"{platform.title} events added up. One row per source, raw partition, day and set of IDs."
    return Table(platform.totals_table, description, columns, ("source", "advertiser_id"), "date", sources)


def _labels_table(platform: Platform, sources: tuple[LogSource, ...]) -> Table:
    columns = (
        _SOURCE,
        Column("label", "STRING", "What the value is, such as campaign or currency."),
        Column("id", "STRING", "The ID of what it describes."),
        Column("value", "STRING"),
        Column("seen_on", "DATE", "The first snapshot that had this value."),
        Column("valid_from", "DATE", "The first day it applies to. An ID's first value has no start."),
        Column("valid_to", "DATE", "The last day it applies to; 9999-12-31 for the current value."),
    )
    description = f"{platform.title} names over time. One row per source, label, ID and change."
    return Table(platform.labels_table, description, columns, ("label", "source"), holds=sources)


def _latest_table(platform: Platform, table: SnapshotTable, sources: tuple[LogSource, ...]) -> Table:
    columns = (_SOURCE, *_columns(table.fields), Column("seen_on", "DATE", "The newest snapshot with this row."))
    description = f"The newest {table.name} rows. One row per source and {', '.join(table.key)}."
    return Table(platform.snapshot_table(table), description, columns, ("source",), holds=sources)


EXPORT_COVERAGE = Table(
    "export_coverage",
    "What each merged export speaks for. One row per source, export table and value of its scope.",
    (
        _SOURCE,
        Column("report", "STRING"),
        Column("export", "STRING", "The raw table."),
        Column("exported_at", "TIMESTAMP", "The time in its name."),
        Column("scope", "STRING", "An advertiser's ID, or a value of the report's own scope column."),
        Column("first_day", "DATE", "The table's first date."),
        Column("last_day", "DATE", "Its last."),
    ),
    cluster_by=("source", "report"),
)
EXPORT_LABELS = Table(
    "export_labels",
    "The newest name of each thing in the exports. One row per source, label and ID.",
    (
        _SOURCE,
        Column("label", "STRING", "The column that the value is from."),
        Column("id", "STRING", "The ID of what it describes."),
        Column("value", "STRING"),
        Column("exported_at", "TIMESTAMP", "The time of the export that had it."),
        Column("date", "DATE", "The date of its row."),
    ),
    cluster_by=("label", "source"),
)


CLOSED_MONTHS = Table(
    "closed_months",
    "Each month as it was when it was closed. One row per closing and input, or per closing, side, day and advertiser.",
    (
        _SOURCE,
        Column("month", "DATE", "Its first day."),
        Column("closed_at", "TIMESTAMP", "A month can be closed again. The newest closing counts."),
        Column("side", "STRING", "`logs` or `report` for figures; `input`, `file` or `closing` for the rest."),
        Column("date", "DATE", "The figures' day, or an input's raw partition."),
        Column("name", "STRING", "The advertiser's ID, or an input's table or file."),
        Column("version", "STRING", "The time zone of the logs' day, or what tells an input from a later one."),
        *(Column(name, "NUMERIC") for name in METRICS),
    ),
    cluster_by=("source", "month"),
)

ATTRIBUTION = Table(
    "attribution_credit",
    "The newest result of each declared attribution. The attribution views describe the columns.",
    (
        _SOURCE,
        Column("run", "STRING", "Tells one update's rows from another's."),
        Column("is_current", "BOOL", "False until the whole run is stored."),
        *(Column(name, "STRING") for name in ("attribution", "model", "advertiser_id", "floodlight_configuration_id")),
        *(Column(name, "STRING") for name in ("dimension", "channel", "channel_name", "unattributed")),
        *(Column(name, "NUMERIC") for name in ("conversions", "revenue")),
        *(Column(name, "DATE") for name in ("first_day", "last_day")),
        Column("missing_days", "INT64"),
        Column("updated_at", "TIMESTAMP"),
    ),
    cluster_by=("attribution", "advertiser_id"),
    is_derived=True,
)


def _merged_table(source: ExportSource, report: Report) -> Table:
    declared = (it for it in report.columns.items() if it[0] not in STANDARD_REPORTS.get(report.name, {}))
    return Table(
        source.merged_table(report),
        f"The report {report.name}, with each {report.scope} and day from the newest export that covers it.",
        tuple(Column(*column) for column in report.columns.items()),
        report.cluster_by,
        None if report.partition_by == "none" else "date",
        (source,),
        report.partition_by.upper(),
        guards=(f"scope {report.scope}", *(f"column {name} {kind}" for name, kind in declared)),
    )


def destination_table(source: GcsSource) -> Table:
    grain = source.partition_grain
    # CSV files load by position, so a column that moved would take another's values.
    places = [f" at {place}" * (source.file_format == "csv") for place in range(1, len(source.columns) + 1)]
    return Table(
        source.table,
        f"Loaded from {source.uri}.",
        tuple(Column(*column) for column in source.columns.items()),
        source.cluster_by,
        INGESTION_TIME if grain else source.partition_column,
        (source,),
        grain.name if grain else "DAY",
        tuple(f"column {name} {kind}{at}" for (name, kind), at in zip(source.columns.items(), places, strict=True)),
    )


def core_tables(stack: Stack) -> list[Table]:
    tables = [LEDGER, ATTRIBUTION] if stack.attribution else [LEDGER]
    for platform in PLATFORMS:
        if sources := tuple(stack.logs(platform)):
            tables += [totals_table(platform, sources), _labels_table(platform, sources)]
            tables += [_latest_table(platform, table, sources) for table in platform.snapshots]
            tables += map(events_table, sources)
    if logs := tuple(stack.logs()):
        tables.append(replace(CLOSED_MONTHS, holds=logs))
    if exports := tuple(stack.exports()):
        tables += [replace(EXPORT_COVERAGE, holds=exports), replace(EXPORT_LABELS, holds=exports)]
        tables += [_merged_table(source, report) for source in exports for report in source.all_reports]
    return tables
