"""Azure is not asked. Each row gets the command that reads its Activity Log."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from tfsift.changed_by.authorship import Authorship
from tfsift.changed_by.changed_parts import DriftQuestion
from tfsift.workspace.who.source import Lookup, PlaceAnswer

_COLUMNS = "[].{time:eventTimestamp,caller:caller,call:operationName.value}"


def _id_of(question: DriftQuestion) -> str | None:
    """A resource that joins two objects has both IDs, and the first is the one that changes."""
    resource_id = str(question.values.get("id")).partition("|")[0]
    return resource_id if resource_id.startswith("/subscriptions/") else None


@dataclass(frozen=True)
class AzureActivity:
    @property
    def title(self) -> str:
        return "Azure"

    def command(self, question: DriftQuestion) -> str | None:
        resource_id = _id_of(question)
        if resource_id is None:
            return None
        words = ["az", "monitor", "activity-log", "list", "--subscription", resource_id.split("/")[2]]
        # The defaults are six hours and 50 events.
        words += ["--resource-id", resource_id, "--offset", "89d", "--status", "Succeeded", "--max-events", "1000"]
        return shlex.join([*words, "--query", _COLUMNS, "--output", "table"])

    def answer(self, lookup: Lookup, questions: Sequence[DriftQuestion]) -> PlaceAnswer:
        notice = "tfsift does not read Azure's Activity Log. Each row has the command to run."
        return PlaceAnswer([Authorship()] * len(questions), notice)


def place_of(lookup: Lookup, question: DriftQuestion) -> AzureActivity | None:
    return AzureActivity() if _id_of(question) else None
