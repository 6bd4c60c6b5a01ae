"""One stack's Google Cloud: its clients, its clock, and what its queries have cost."""

import shlex
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache, wraps
from threading import Lock
from typing import TYPE_CHECKING, Any, Concatenate, NamedTuple, ParamSpec, Protocol, TypeVar, cast

import google.auth
import google.cloud.storage as storage
import requests
from google.api_core.exceptions import (
    BadRequest,
    GoogleAPIError,
    InternalServerError,
    NotFound,
    ServerError,
    TooManyRequests,
    from_http_response,
)
from google.api_core.retry import Retry, if_exception_type
from google.auth.exceptions import GoogleAuthError
from google.auth.transport.requests import AuthorizedSession
from google.cloud import bigquery
from google.cloud.bigquery.table import RowIterator, Table, TableListItem
from google.cloud.bigquery_datatransfer_v1 import DataTransferServiceClient

from ops.dry_run import dry_run
from spec.sources import Source
from spec.stack import Stack
from spec.values import STANDARD_TYPE_NAMES
from sql.render import name

if TYPE_CHECKING:
    from google.cloud.monitoring_v3 import MetricServiceClient

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")
Item = TypeVar("Item")

CALLS_AT_ONCE = 64
_SHARE_FOR_SECONDS = 30
RETRY = Retry(if_exception_type(ServerError, TooManyRequests, requests.ConnectionError, requests.Timeout), timeout=90)
"""For calls that are safe to repeat. The transfer client's own retries leave out 429."""
CLOUD_ERRORS = (GoogleAPIError, GoogleAuthError, OSError)
"""What a call can raise. The errors of `requests` are OSErrors."""

Command = Callable[..., str]
"""Such as Cloud.command."""
AskAboutEach = Callable[["Cloud", list[str]], dict[str, Answer]]


class OverTheCap(BadRequest):
    """The query would bill more than it may. Less work at a time can get through."""


class Clock(Protocol):
    def now(self) -> datetime: ...

    def sleep(self, seconds: float) -> None: ...


class RealClock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class Cost(NamedTuple):
    """Of one query. The job itself would keep its rows in memory."""

    processed: int
    billed: int


@dataclass
class Cloud:
    stack: Stack
    bigquery: bigquery.Client
    storage: storage.Client
    transfers: DataTransferServiceClient
    monitoring: Callable[[], "MetricServiceClient"]
    """Made when first needed: only the worker writes metrics, and the client is slow to import."""
    http: requests.Session
    """For the few calls that no installed client makes."""
    clock: Clock
    endpoint: str = "https://{api}.googleapis.com"
    only_validates: bool = False
    """Whether a transaction is checked by BigQuery, and not run."""
    bytes_foreseen: int = 0
    options: tuple[str, ...] = ()
    """What a suggested command needs, besides the stack, to reach this same cloud."""
    costs: list[Cost] = field(default_factory=list)
    peeked: dict[object, bytes] = field(default_factory=dict)
    answers: dict[str | None, dict[object, Any]] = field(default_factory=dict)
    """What Google has said, by the source that it is about."""

    @classmethod
    def connect(cls, stack: Stack) -> "Cloud":
        """The real one, with the application default credentials."""
        credentials, _ = google.auth.default(scopes=["https://www.googleapis.com/auth/cloud-platform"])
        http = AuthorizedSession(credentials)
        http.mount("https://", requests.adapters.HTTPAdapter(pool_maxsize=CALLS_AT_ONCE))

        @cache
        def monitoring() -> "MetricServiceClient":
            from google.cloud.monitoring_v3 import MetricServiceClient

            return MetricServiceClient(credentials=credentials)

        return cls(
            stack,
            bigquery.Client(stack.project, credentials, http, stack.location),
            storage.Client(stack.project, credentials, http),
            DataTransferServiceClient(credentials=credentials),
            monitoring,
            http,
            RealClock(),
        )

    def forget(self, source: str | None = None) -> None:
        """After a write or a wait, earlier answers no longer hold. A write for one source leaves the others' be."""
        for about in (source, None) if source else list(self.answers):
            self.answers.pop(about, None)

    def sleep(self, seconds: float) -> None:
        self.clock.sleep(seconds)
        self.forget()

    def rest(self, api: str, method: str, path: str, **content: Any) -> Any:
        def attempt() -> Any:
            response = self.http.request(method, f"{self.endpoint.format(api=api)}/{path}", timeout=60, **content)
            if not response.ok:
                raise from_http_response(response)
            return response.json()

        return RETRY(attempt)()

    def labels(self, purpose: str) -> dict[str, str]:
        """For a job, so that the bill says what it was for."""
        return {"adferry": purpose, "adferry-stack": self.stack.prefix}

    def query(self, sql: str, purpose: str, most_bytes: int | None = None) -> RowIterator:
        config = bigquery.QueryJobConfig(labels=self.labels(purpose))
        config.maximum_bytes_billed = most_bytes or self.stack.max_query_gb * 10**9
        job = self.bigquery.query(sql, job_config=config, timeout=120)
        try:
            rows = job.result()
        except InternalServerError as error:  # The client's class for any reason that it does not know.
            if (job.error_result or {}).get("reason") == "bytesBilledLimitExceeded":
                raise OverTheCap(reason(error)) from None
            raise
        self.costs.append(Cost(job.total_bytes_processed or 0, job.total_bytes_billed or 0))
        return rows

    def write(self, script: str, source: str) -> None:
        if self.only_validates:
            self.bytes_foreseen += dry_run(self.bigquery, script)
        else:
            self.forget(source)
            self.query(script, "refresh")

    def validating(self) -> "Cloud":
        """The same cloud, in which nothing is written."""
        return replace(self, only_validates=True, answers={})

    @property
    def bytes_processed(self) -> int:
        return sum(cost.processed for cost in self.costs)

    @property
    def bytes_billed(self) -> int:
        return sum(cost.billed for cost in self.costs)

    def table_id(self, dataset: str, table: str) -> str:
        return f"{self.stack.project}.{dataset}.{table}"

    def core(self, table: str) -> str:
        """A core table, as SQL names it."""
        return name(self.stack.project, self.stack.core_dataset, table)

    def table(self, dataset: str, table: str) -> Table:
        return self.bigquery.get_table(self.table_id(dataset, table))

    def list_tables(self, dataset: str) -> list[TableListItem]:
        return list(self.bigquery.list_tables(f"{self.stack.project}.{dataset}", page_size=1000))

    def created(self, core_table: str) -> datetime:
        """A core table that was made again has lost its rows, and this is how to tell."""
        if core_table not in (created := _creation_times(self)):
            raise NotFound(f"{self.stack.core_dataset} has no table {core_table}")
        return created[core_table]

    def command(self, *words: object) -> str:
        """A command that can be pasted as it is."""
        return shlex.join(["adferry", *map(str, words), "--stack", self.stack.name, *self.options])


def remembered(ask: Callable[Concatenate[Cloud, Arguments], Answer]) -> Callable[Concatenate[Cloud, Arguments], Answer]:
    """Asks Google once, until the cloud forgets. So `refresh` and `check` share what they read."""

    @wraps(ask)
    def answer(cloud: Cloud, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Answer:
        key = ask, *(it.name if isinstance(it, Source) else it for it in arguments), *named.items()
        known = cloud.answers.setdefault(next((it.name for it in arguments if isinstance(it, Source)), None), {})
        # Threads share one asking, but not for long: it may be failing, and each would then wait out its retries.
        is_held = (asking := known.setdefault((Lock, key), Lock())).acquire(timeout=_SHARE_FOR_SECONDS)
        try:
            if key not in known:
                known[key] = ask(cloud, *arguments, **named)
        finally:
            if is_held:
                asking.release()
        return cast(Answer, known[key])

    return answer


def remembered_for_each(ask: AskAboutEach[Answer]) -> AskAboutEach[Answer]:
    """For a table that sources share: one query for all of them is billed no more than a query for one."""

    @wraps(ask)
    def answers(cloud: Cloud, sources: list[str]) -> dict[str, Answer]:
        known = {source: cloud.answers.setdefault(source, {}) for source in sources}
        if unknown := [source for source in sources if ask not in known[source]]:
            for source, answer in ask(cloud, unknown).items():
                known[source][ask] = answer
        return {source: known[source][ask] for source in sources}

    return answers


@remembered
def _creation_times(cloud: Cloud) -> dict[str, datetime]:
    return {table.table_id: table.created for table in cloud.list_tables(cloud.stack.core_dataset)}


def side_by_side(work: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
    """For reads, which mostly wait."""
    if min(len(items), CALLS_AT_ONCE) <= 1:
        return list(map(work, items))
    with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
        return list(pool.map(work, items))


def column_paths(table: Table) -> dict[str, str]:
    """Each column that is not repeated, with dots for struct fields, and its GoogleSQL type."""
    return _paths(table.schema)


def _paths(fields: "list[bigquery.SchemaField]", prefix: str = "") -> dict[str, str]:
    paths = {}
    for column in fields:
        if column.mode != "REPEATED":
            paths[prefix + column.name] = STANDARD_TYPE_NAMES.get(column.field_type, column.field_type)
            paths |= _paths(list(column.fields), f"{prefix}{column.name}.")
    return paths


def reason(error: BaseException) -> str:
    """What Google said, without the request's address and the job's text."""
    error = getattr(error, "cause", None) or error
    details = getattr(error, "errors", None)
    said = details[0].get("message") if details and isinstance(details[0], dict) else None
    lines = str(said or getattr(error, "message", None) or error).strip().splitlines()
    return (lines[0] if lines else type(error).__name__).rstrip(".")


def advice(error: BaseException) -> str:
    if isinstance(error, GoogleAuthError):
        return "Sign in with gcloud auth application-default login, or use --sandbox DIR."
    if isinstance(error, OverTheCap):
        return "If that is expected, raise adferry:max_query_gb."
    if isinstance(error, NotFound):
        return "Check the name in the stack file, and that pulumi up has run since it last changed."
    if getattr(error, "code", None) in (401, 403):
        return "Impersonate the worker's account, or ask for that access. Google's buckets need their Google Group."
    if not isinstance(error, CLOUD_ERRORS):
        return f"This {type(error).__name__} is a fault in adferry: please report it."
    return "Try again. If it lasts, look at Google Cloud's status page."
