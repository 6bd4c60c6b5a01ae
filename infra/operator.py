"""The account that refreshes, checks and backfills. The worker runs as it, and on-call impersonates it."""

from collections.abc import Mapping

from pulumi import Resource
from pulumi_gcp import projects, serviceaccount

from infra.buckets import Archive, BucketAccess, private_bucket
from infra.component import Component
from infra.dataset import Dataset
from infra.service import Apis, account, project_role
from infra.sources import Sources
from spec.reconcile import split_path
from spec.stack import Stack

_TO_LOAD = ("objectViewer", "legacyBucketReader")  # A load job needs storage.buckets.get too.


class Operator(Component):
    def __init__(
        self,
        stack: Stack,
        apis: Apis,
        datasets: Mapping[str, Dataset],
        sources: Sources,
        buckets: BucketAccess,
        archive: Archive | None,
    ) -> None:
        super().__init__(stack, "operator")
        self.email = stack.account("worker")
        self.account = account(self, "worker", "adferry worker and on-call", apis)
        state = private_bucket(self, "state", apis)  # Leases, and what the worker remembers. No data.
        roles = {"jobs": "roles/bigquery.jobUser", "metrics": "roles/monitoring.metricWriter"}
        self.ready: list[Resource] = [
            *(project_role(self, f"worker-{name}", role, self.account, apis) for name, role in roles.items()),
            *(
                datasets[name].grant("worker", role, self.email, self.account)
                for name, role in self._dataset_roles().items()
            ),
            buckets.grant(stack.bucket_name("state"), "objectUser", self.email, self.account, state),
        ]
        for feed in stack.file_feeds():
            if feed.grant_bucket_access:
                needed = _TO_LOAD if feed.path.grain else ("objectViewer",)
                self.ready += [buckets.grant(feed.bucket, role, self.email, self.account) for role in needed]
        for settings in (source.reconcile for source in stack.logs()):
            if settings.reports and settings.grant_bucket_access:
                bucket = split_path(settings.reports)[0]
                self.ready.append(buckets.grant(bucket, "objectViewer", self.email, self.account))
        for role in ("objectCreator", *_TO_LOAD) if archive else ():  # It cannot delete or overwrite.
            assert archive
            self.ready.append(buckets.grant(stack.archive, role, self.email, self.account, archive.bucket))
        if stack.transfers():
            self._let_it_run_transfers(apis, sources)
        for principal in sorted(set(stack.on_call)):
            serviceaccount.IAMMember(
                f"on-call-{principal.replace(':', '-')}",
                service_account_id=self.account.name,
                role="roles/iam.serviceAccountTokenCreator",
                member=principal,
                opts=self.child(apis["iamcredentials"]),
            )
            for role in ("logging.viewer", "cloudscheduler.viewer"):
                projects.IAMMember(
                    f"on-call-{role}-{principal.replace(':', '-')}",
                    project=stack.project,
                    role=f"roles/{role}",
                    member=principal,
                    opts=self.child(apis["cloudresourcemanager"]),
                )
        self.register_outputs({})

    def _dataset_roles(self) -> dict[str, str]:
        stack = self.stack
        reads = [stack.reporting_dataset, *(source.dataset for source in stack.sources.values())]
        writes = [stack.core_dataset, *(source.dataset for source in stack.exports() if source.keep_raw_days)]
        writes += [feed.dataset for feed in stack.file_feeds() if feed.path.grain]  # To backfill.
        return dict.fromkeys(reads, "READER") | dict.fromkeys(writes, "WRITER")

    def _let_it_run_transfers(self, apis: Apis, sources: Sources) -> None:
        # Only BigQuery Admin has transfers.update, which a manual run needs.
        role = projects.IAMCustomRole(
            "transfer-operator",
            project=self.stack.project,
            role_id=f"{self.stack.prefix}_transfer_operator",
            title="adferry transfer operator",
            permissions=["bigquery.transfers.get", *["bigquery.transfers.update"] * bool(self.stack.logs())],
            opts=self.child(apis["iam"]),
        )
        self.ready.append(project_role(self, "worker-transfers", role.name, self.account, apis))
        # Whether a manual run also needs this is not documented.
        for owner in sorted({self.stack.owner(source) for source in self.stack.logs()}):
            grant = serviceaccount.IAMMember(
                f"worker-acts-as-{owner}",
                service_account_id=sources.service.owners[owner].service_account_id,
                role="roles/iam.serviceAccountUser",
                member=self.account.member,
                opts=self.child(),
            )
            self.ready.append(grant)
