"""CloudTrail: one sweep of the writes of an account and region, through boto3."""

import os
import shlex
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from tfsift.changed_by.authorship import Authorship, one_line
from tfsift.changed_by.changed_parts import DriftQuestion
from tfsift.changed_by.cloudtrail import Arn, Trail, arn_of, setting_of
from tfsift.changed_by.matching import authorship_of
from tfsift.configuration.tree import Provider
from tfsift.errors import TfsiftError
from tfsift.plan.addresses import block_address
from tfsift.plan.model import live_values
from tfsift.providers.audit_logs import audit_logs
from tfsift.providers.catalog import provider_of
from tfsift.values.equality import leaves
from tfsift.words import counted, listed
from tfsift.workspace.who.source import Lookup, PlaceAnswer

PAUSE = 0.5
"""Seconds between two calls, as an account and region gets two a second."""
_PERMISSIONS = {"LookupEvents": "cloudtrail:LookupEvents", "AssumeRole": "sts:AssumeRole on the provider's role"}


class _Sweep(NamedTuple):
    trail: Trail
    is_complete: bool
    writes: int
    oldest: str


@dataclass(frozen=True)
class CloudTrail:
    account: str
    """Empty if the plan does not show it."""
    region: str
    provider: Provider | None
    profile: str | None = field(compare=False)

    @property
    def title(self) -> str:
        return f"CloudTrail in {', '.join(filter(None, (self.account, self.region))) or 'AWS'}"

    def command(self, question: DriftQuestion) -> str | None:
        values = question.values
        names = ["id"]
        if question.type in audit_logs().aws.only_by_arn:
            names = ["arn"]
        elif not arn_of(values).service:  # the log knows it by what it belongs to
            names = ["bucket", "role", "user", "security_group_id", "route_table_id", "id"]
        name = next((str(values[name]) for name in names if values.get(name)), None)
        if name is None:
            return None
        words = ["aws", "cloudtrail", "lookup-events"]
        for flag, value in (("--profile", self.profile), ("--region", self.region)):
            if value:
                words += [flag, value]
        return shlex.join([*words, "--lookup-attributes", f"AttributeKey=ResourceName,AttributeValue={name}"])

    def answer(self, lookup: Lookup, questions: Sequence[DriftQuestion]) -> PlaceAnswer:
        # A bucket's name is the same in every account.
        if not (self.account or all(question.type.startswith("aws_s3_bucket") for question in questions)):
            raise TfsiftError("The plan does not show the account.", "Each row has the command to run.")
        if not self.region:
            raise TfsiftError("The plan does not show the region.", "Set AWS_REGION.")
        key = "aws", self.account or self.provider, self.region
        sweep = lookup.once(key, lambda: self._read(lookup))
        found = []
        for question in questions:
            writes = sweep.trail.writes_to(question.type, question.values)
            found.append(authorship_of(question, writes, lookup.planned, sweep.is_complete))
        if sweep.is_complete:
            return PlaceAnswer(found)
        read = f"{counted(sweep.writes, 'write')}, back to {sweep.oldest}" if sweep.writes else "no write"
        return PlaceAnswer(found, f"{self.title}: the time was up after {read}. TFSIFT_WHO_SECONDS gives more.")

    def _read(self, lookup: Lookup) -> _Sweep:
        try:
            from botocore.exceptions import BotoCoreError, ClientError
        except ImportError:
            raise TfsiftError("boto3 is not installed.", "Install tfsift with its `aws` extra.") from None
        try:
            return self._sweep(lookup, self._client(lookup))
        except ClientError as error:
            # Its message is left out, as it may quote the request.
            cause = f"{error.operation_name} failed with {one_line(error.response.get('Error', {}).get('Code'))}."
            permission = _PERMISSIONS.get(error.operation_name, _PERMISSIONS["LookupEvents"])
            raise TfsiftError(cause, f"It needs valid credentials with {permission}.") from None
        except (BotoCoreError, ValueError) as error:
            cause = f"{one_line(error).rstrip('.')}."
            raise TfsiftError(cause, "It needs valid credentials with cloudtrail:LookupEvents.") from None

    def _client(self, lookup: Lookup) -> Any:
        """With the provider's keys, profile and roles, where the source gives them."""
        import boto3
        import botocore.session
        from botocore.config import Config

        def setting(*steps: str | int) -> Any:
            return lookup.setting(self.provider, *steps)

        def client(service: str, keys: Sequence[str | None]) -> Any:
            config = Config(connect_timeout=5, read_timeout=15, retries={"mode": "standard", "total_max_attempts": 2})
            given = dict(zip(("aws_access_key_id", "aws_secret_access_key", "aws_session_token"), keys, strict=True))
            return session.client(service, endpoint_url=setting("endpoints", 0, service), config=config, **given)

        files = botocore.session.Session()
        for name in ("config_file", "credentials_file"):
            if isinstance(path := next(leaves(setting(f"shared_{name}s") or []), None), str):
                path = os.path.expanduser(path)  # noqa: PTH111 - never raises
                files.set_config_variable(name, str(lookup.context.configuration.folder / path))
        session = boto3.Session(botocore_session=files, profile_name=self.profile, region_name=self.region)
        keys = [setting(name) for name in ("access_key", "secret_key", "token")]
        hop = 0
        while role := setting("assume_role", hop, "role_arn"):
            request = {"RoleArn": role, "RoleSessionName": setting("assume_role", hop, "session_name") or "tfsift"}
            for name, argument in (("ExternalId", "external_id"), ("SourceIdentity", "source_identity")):
                if value := setting("assume_role", hop, argument):
                    request[name] = value
            granted = client("sts", keys).assume_role(**request)["Credentials"]
            keys, hop = [granted[name] for name in ("AccessKeyId", "SecretAccessKey", "SessionToken")], hop + 1
        if self.account and (account := client("sts", keys).get_caller_identity().get("Account")) != self.account:
            raise TfsiftError(
                f"The credentials are for account {one_line(account)}.", "Set AWS_PROFILE to a profile for this one."
            )
        return client("cloudtrail", keys)

    def _sweep(self, lookup: Lookup, client: Any) -> _Sweep:
        from botocore.exceptions import ClientError

        request = {"LookupAttributes": [{"AttributeKey": "ReadOnly", "AttributeValue": "false"}], "MaxResults": 50}
        records: list[dict[str, Any]] = []
        is_complete, pause = False, 0.0
        while not is_complete and lookup.wait(pause):
            began = time.monotonic()
            try:
                page = client.lookup_events(**request)
            except ClientError as error:
                if "Throttl" not in str(error.response.get("Error", {}).get("Code")):
                    raise
                pause = min(max(pause, PAUSE) * 2, 8)
                continue
            records += filter(None, map(_record_of, page.get("Events", ())))
            request["NextToken"] = page.get("NextToken")
            is_complete, pause = not request["NextToken"], PAUSE - (time.monotonic() - began)
            lookup.progress(f"asking {self.title}: {counted(len(records), 'write')}")
        oldest = one_line(records[-1].get("eventTime")) if records else ""
        return _Sweep(Trail(records), is_complete, len(records), oldest)


def _record_of(event: dict[str, Any]) -> dict[str, Any] | None:
    try:
        return msgspec.json.decode(event.get("CloudTrailEvent", ""), type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return None


def _homes(lookup: Lookup) -> dict[object, set[Arn]]:
    """The partitions and accounts of each provider configuration's objects."""
    found: dict[object, set[Arn]] = {}
    for resource in lookup.context.plan.resources:
        if provider_of(resource.type) == "aws" and resource.mode != "data":
            arn = arn_of(live_values(resource) or {})
            if arn.account.isdecimal():
                homes = found.setdefault(_configuration_of(lookup, resource.address), set())
                homes.add(Arn(arn.partition, account=arn.account))
    return found


def _configuration_of(lookup: Lookup, address: str) -> object:
    configured = lookup.context.plan.configured.get(block_address(address))
    return lookup.provider_of(address) or (configured and configured.provider_config_key)


def place_of(lookup: Lookup, question: DriftQuestion) -> CloudTrail:
    arn, setting, facts = arn_of(question.values), setting_of(question.type), audit_logs().aws
    provider, home = lookup.provider_of(question.address), arn
    if not arn.account.isdecimal():
        homes = lookup.context.once(("aws homes",), lambda: _homes(lookup))
        others = homes.get(_configuration_of(lookup, question.address), set())
        role = arn_of({"arn": lookup.setting(provider, "assume_role", 0, "role_arn")})
        home = next(iter(others)) if len(others) == 1 else role
    if (setting.service if setting else arn.service) in facts.global_services:
        region = facts.global_regions.get(arn.partition or home.partition or "aws")
    else:
        region = arn.region or question.values.get("region") or lookup.setting(provider, "region")
    region = region or os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or ""
    profile = lookup.setting(provider, "profile")
    if not (arn.service or setting):
        return UnknownToCloudTrail(home.account, str(region), provider, profile and str(profile))
    return CloudTrail(home.account, str(region), provider, profile and str(profile))


class UnknownToCloudTrail(CloudTrail):
    """For resources with no ARN, which no write can be tied to with certainty."""

    def answer(self, lookup: Lookup, questions: Sequence[DriftQuestion]) -> PlaceAnswer:
        types = listed(sorted({question.type for question in questions}))
        notice = f"tfsift cannot tie CloudTrail's writes to {types}. Each row has the command to run."
        return PlaceAnswer([Authorship()] * len(questions), notice)
