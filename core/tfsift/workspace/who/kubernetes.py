"""Reads `managedFields` with the provider's own credentials, by planning data sources in a private copy."""

import os
import shlex
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tfsift.changed_by.authorship import Authorship
from tfsift.changed_by.changed_parts import DriftQuestion
from tfsift.changed_by.managed_fields import ObjectName, authorship_in, object_of
from tfsift.configuration.tree import Provider
from tfsift.errors import TfsiftError
from tfsift.hcl.text import quote
from tfsift.plan.format import decode_value
from tfsift.values.paths import value_at
from tfsift.workspace.arguments import Option
from tfsift.workspace.binary import Cancellation, CancelledError
from tfsift.workspace.private_copy import PrivateCopy, reporting_copy_errors
from tfsift.workspace.remote.runs import backend_that_plans
from tfsift.workspace.states import saved_state
from tfsift.workspace.who.source import Lookup, PlaceAnswer

_FILE = "zzzz_tfsift_who.tf"
_ADDRESS = "data.kubernetes_resource.tfsift_who_{}"
_BY_HAND = "Each row has the command to run."


@dataclass(frozen=True)
class Cluster:
    provider: Provider | None
    kubectl_options: tuple[str, ...] = field(compare=False)

    @property
    def title(self) -> str:
        alias = self.provider and self.provider.alias
        return f"The cluster of kubernetes.{alias}" if alias else "The Kubernetes cluster"

    def command(self, question: DriftQuestion) -> str | None:
        name = object_of(question)
        if name is None or question.is_gone:
            return None
        group = name.api_version.rpartition("/")[0]
        words = ["kubectl", *self.kubectl_options, "get", f"{name.kind.lower()}.{group}".rstrip("."), name.name]
        if name.namespace:
            words += ["--namespace", name.namespace]
        return shlex.join([*words, "--show-managed-fields", "--output", "yaml"])

    def answer(self, lookup: Lookup, questions: Sequence[DriftQuestion]) -> PlaceAnswer:
        # The provider fails on an object that is gone, and a deletion leaves no trace anyway.
        names = [None if question.is_gone else object_of(question) for question in questions]
        wanted = tuple(sorted(set(filter(None, names))))
        versions = frozenset(str(value_at(asked.values, ("metadata", 0, "resource_version"))) for asked in questions)
        provider = self.provider and self.provider[1:]
        key = "kubernetes", lookup.context.root, provider, wanted, versions, lookup.loaded.refreshed or lookup.planned
        objects = lookup.once(key, lambda: self._read(lookup, wanted)) if wanted else {}
        found = []
        for question, name in zip(questions, names, strict=True):
            live = objects.get(name)
            found.append(authorship_in(question, live) if isinstance(live, dict) else Authorship())
        return PlaceAnswer(found)

    def _data_sources(self, names: Sequence[ObjectName]) -> str:
        assert self.provider
        provider = ".".join(filter(None, (self.provider.name, self.provider.alias)))
        lines = []
        for index, name in enumerate(names):
            lines += [f'data "kubernetes_resource" "tfsift_who_{index}" {{', f"  provider = {provider}"]
            lines += [f"  api_version = {quote(name.api_version)}", f"  kind = {quote(name.kind)}"]
            lines += ["  metadata {", f"    name = {quote(name.name)}"]
            if name.namespace:
                lines.append(f"    namespace = {quote(name.namespace)}")
            lines += ["  }", "}", ""]
        return "\n".join(lines)

    def _read(self, lookup: Lookup, names: Sequence[ObjectName]) -> dict[ObjectName | None, Any]:
        if self.provider is None:
            raise TfsiftError("There is no source here to take the provider's settings from.", _BY_HAND)
        if self.provider.call.parent:
            raise TfsiftError("Its provider is configured inside a module.", _BY_HAND)
        time_limit = Cancellation(within=lookup.cancellation)
        timer = threading.Timer(lookup.deadline - time.monotonic(), time_limit.set)
        timer.daemon = True
        timer.start()
        try:
            return self._plan_reads(lookup, names, time_limit)
        except TfsiftError as error:
            if lookup.cancellation.is_set:
                raise CancelledError from None
            if time_limit.is_set:
                raise TfsiftError("The time was up.", "TFSIFT_WHO_SECONDS gives more.") from None
            raise TfsiftError(error.cause, "It needs an initialised root, and `get` on each object.") from None
        finally:
            timer.cancel()

    def _plan_reads(
        self, lookup: Lookup, names: Sequence[ObjectName], time_limit: Cancellation
    ) -> dict[ObjectName | None, Any]:
        source, binary = lookup.context.configuration, lookup.binary(time_limit)
        if backend_that_plans(source.data_dir, binary.env):
            raise TfsiftError("This root's plans run remotely, where its credentials are.", _BY_HAND)
        addresses = [_ADDRESS.format(index) for index in range(len(names))]
        # Terraform refuses a target that leaves out a move.
        has_moves = any(resource.previous_address for resource in lookup.context.plan.resources)
        targets = [] if has_moves else [Option("target", address) for address in addresses]
        copy = PrivateCopy()
        try:
            with reporting_copy_errors():
                copy.copy(source, binary, lookup.workspace)
                copy.tree.clear(source.folder / _FILE).write_text(self._data_sources(names), encoding="utf-8")
                state = (saved_state(lookup.loaded) or copy.current_state())._replace(is_fresh=True)
                read = copy.plan(lookup.loaded, state, lookup.progress, targets).plan.state
        finally:
            copy.close()
        values = (decode_value(read[address].values) if address in read else None for address in addresses)
        return {name: value_at(found, ("object",)) for name, found in zip(names, values, strict=True)}


def place_of(lookup: Lookup, question: DriftQuestion) -> Cluster | None:
    if object_of(question) is None:
        return None
    provider, options = lookup.provider_of(question.address), []
    for flag, argument in (("--kubeconfig", "config_path"), ("--context", "config_context")):
        if isinstance(value := lookup.setting(provider, argument), str):
            options += [flag, os.path.expanduser(value)]  # noqa: PTH111 - never raises
    return Cluster(provider, tuple(options))
