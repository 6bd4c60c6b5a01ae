"""The kinds of finding, how urgent each can be, and each one's entry in the runbook."""

import re
from enum import StrEnum
from functools import cache
from pathlib import Path

RUNBOOK = Path(__file__).with_name("runbook.md")


class Severity(StrEnum):
    PAGE = "page"
    WARN = "warn"
    INFO = "info"


class Kind(StrEnum):
    FILES_NOT_DELIVERED = "files_not_delivered"
    PARTIAL_DAY = "partial_day"
    FILES_NOT_LOADED = "files_not_loaded"
    REDELIVERED = "redelivered"
    EMPTY_RUN = "empty_run"
    RUN_FAILED = "run_failed"
    RUN_STUCK = "run_stuck"
    RUNS_ABSENT = "runs_absent"
    LOST = "lost"
    TRANSFER_MISSING = "transfer_missing"
    TRANSFER_DISABLED = "transfer_disabled"
    TRANSFER_CHANGED = "transfer_changed"
    OWNED_BY_PERSON = "owned_by_person"
    STALE_CONFIGURATION = "stale_configuration"
    SCHEMA_CHANGE = "schema_change"
    REUPLOADED_FILE = "reuploaded_file"
    TABLE_NEARLY_FULL = "table_nearly_full"
    REPORT_STOPPED = "report_stopped"
    DAYS_NOT_EXPORTED = "days_not_exported"
    STRAY_TABLE = "stray_table"
    BROKEN_EXPORT = "broken_export"
    REFRESH_BEHIND = "refresh_behind"
    REFRESH_FAILED = "refresh_failed"
    ATTRIBUTION_FAILED = "attribution_failed"
    ARCHIVE_BEHIND = "archive_behind"
    UNUSUAL_VOLUME = "unusual_volume"
    REPORT_DIFFERS = "report_differs"
    REPORT_UNREADABLE = "report_unreadable"
    CLOSED_MONTH_CHANGED = "closed_month_changed"
    COULD_NOT_CHECK = "could_not_check"
    DAILY_JOB_FAILED = "daily_job_failed"
    WORKER_DOWN = "worker_down"
    NOT_RUNNING = "not_running"
    TABLE_NOT_DELIVERED = "table_not_delivered"
    SHORT_HISTORY = "short_history"
    UNCLAIMED_ADVERTISER = "unclaimed_advertiser"
    NO_ALERT_ROUTE = "no_alert_route"

    @property
    def entry(self) -> str:
        return runbook_entries()[self]

    @property
    def alerts_at(self) -> list[Severity]:
        """As its entry states. Each gets an alert policy."""
        stated = re.search(r"^- \*\*Severity\.\*\*(.*)", self.entry, re.MULTILINE)
        return [it for it in (Severity.PAGE, Severity.WARN) if stated and f"`{it}`" in stated[1]]


@cache
def runbook_entries() -> dict[str, str]:
    sections = (section.partition("\n") for section in RUNBOOK.read_text(encoding="utf-8").split("\n### ")[1:])
    return {title: text.strip() for title, _, text in sections}
