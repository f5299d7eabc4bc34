"""The secrets that a plan reads from another root's state. `terraform_remote_state` drops their mark."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

from tfsift.configuration.modules import is_source_name
from tfsift.errors import SourceError
from tfsift.evidence.own_files import FindFiles
from tfsift.hcl import expressions as e
from tfsift.hcl.source import SourceFile
from tfsift.plan.format import decode_value
from tfsift.plan.model import Plan
from tfsift.secrets.collecting import Collected


def _outputs_read(plan: Plan) -> dict[str, list[Any]]:
    values = defaultdict(list)
    for stored in plan.state_resources():
        if stored.type == "terraform_remote_state":
            outputs = (decode_value(stored.values) or {}).get("outputs")
            if isinstance(outputs, dict):
                for name, value in outputs.items():
                    values[name].append(value)
    return values


def add_remote_outputs(found: Collected, plan: Plan, find_files: FindFiles) -> None:
    """An output is a secret if the repository declares one of that name sensitive: a backend's root is hard to tell."""
    outputs = _outputs_read(plan)
    if not outputs:
        return
    for path, data in find_files(tuple(f'"{name}"' for name in outputs)):
        if not (is_source_name(path.name) and b"sensitive" in data):
            continue
        with suppress(SourceError):  # that root's own review reports it
            for block in SourceFile(path, data).blocks:
                if block.type == "output" and block.labels and block.labels[0] in outputs:
                    flag = block.value("sensitive")
                    if isinstance(flag, e.Literal) and flag.value is True:
                        found.add_secret(outputs[block.labels[0]])
