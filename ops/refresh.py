"""`refresh`: the one step that turns Google's tables into ours."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from ops.cloud import CLOUD_ERRORS, Cloud, side_by_side
from ops.findings import Finding, Kind, Severity, could_not_check
from ops.kinds import handler
from ops.ledger import Outdated, read_ledgers, until_current
from ops.outcomes import Loaded
from spec.sources import Source

_STALE_AFTER = timedelta(minutes=3)


@dataclass
class Refreshed:
    loaded: list[Loaded] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    unfinished: str | None = None
    """The source at which the deadline passed."""


def refresh(
    cloud: Cloud,
    sources: Iterable[Source],
    on_loaded: Callable[[Loaded], None] = lambda _: None,
    deadline: datetime | None = None,
) -> Refreshed:
    """Past the deadline it stops after the current transaction, and the next refresh carries on from there."""
    result = Refreshed()

    def attempt(source: Source) -> list[Finding]:
        findings = []
        for outcome in handler(cloud, source).refresh():
            if isinstance(outcome, Finding):
                findings.append(outcome)
            else:
                result.loaded.append(outcome)
                on_loaded(outcome)
            if deadline and cloud.clock.now() >= deadline:
                result.unfinished = source.name
                break
        return findings

    chosen, read_at = list(sources), None
    for place, source in enumerate(chosen):
        if deadline and place and not result.unfinished and cloud.clock.now() >= deadline:
            result.unfinished = chosen[place - 1].name  # The next refresh starts after that one.
        if result.unfinished:
            break
        if read_at is None or cloud.clock.now() > read_at + _STALE_AFTER:
            if read_at:
                cloud.forget()
            _read_ahead(cloud, chosen[place:])
            read_at = cloud.clock.now()
        try:
            result.findings += until_current(cloud, partial(attempt, source), deadline)
        except Outdated as error:
            fix = f"Run {cloud.command('refresh')}"
            result.findings.append(Finding(Kind.REFRESH_FAILED, Severity.WARN, source.name, f"{error.message}.", fix))
        except Exception as error:  # Even a fault of ours must not stop the other sources.
            result.findings.append(could_not_check(source.name, "refresh", error))
    return result


def _read_ahead(cloud: Cloud, sources: list[Source]) -> None:
    """Transactions take turns at the ledger. But most sources have nothing new, and finding that out need not."""

    def read(source: Source) -> None:
        with suppress(Exception):  # It fails again in the source's turn, and is reported then.
            handler(cloud, source).read_ahead()

    if len(running := [source for source in sources if source.is_running]) > 1:
        with suppress(*CLOUD_ERRORS):
            read_ledgers(cloud, [source.name for source in running])
            side_by_side(read, running)
