"""Hides the secrets in a value before it is shown. It goes by the plan's masks, the schema, names and known values."""

from collections.abc import Sequence
from enum import Enum
from typing import Any

from tfsift.secrets.credentials import MASK, is_credential
from tfsift.secrets.encodings import decoded_base64
from tfsift.secrets.masker import Secrets
from tfsift.values.equality import UNKNOWN, marked_at
from tfsift.values.large import is_large


class Hidden(Enum):
    HIDDEN = MASK


HIDDEN = Hidden.HIDDEN


class Hider:
    def __init__(self, secrets: Secrets, secret_paths: frozenset[str] = frozenset()) -> None:
        self._secrets, self._paths = secrets, secret_paths

    def __call__(self, value: Any, masks: Sequence[Any] = (), attribute: str = "", name: str | None = None) -> Any:
        """`value`, with HIDDEN for each secret in it. `attribute` is its dotted path and `name` its key."""
        if value is None or value is UNKNOWN or value is HIDDEN:
            return value
        if any(mask is True for mask in masks) or (self._paths and self._is_under_secret_path(attribute)):
            return HIDDEN
        name = attribute.rpartition(".")[2] if name is None else name
        names = self._secrets.names
        if isinstance(value, dict):
            shown: dict[str, Any] = {}
            for key, inner in value.items():
                inner_masks = [marked_at(mask, (key,)) for mask in masks if mask]
                hidden = self(inner, inner_masks, f"{attribute}.{key}".lstrip("."), names.of_member(value, key, name))
                label = self._secrets.scrub(key) if self._secrets.found_in(key) else key
                # Two keys that are masked alike are still two.
                shown[f"{label} {len(shown) + 1}" if label in shown else label] = hidden
            return shown
        if isinstance(value, list):
            # A set's members move, so a mask on any one counts for all.
            distinct = {
                repr(member_mask): member_mask for mask in masks if isinstance(mask, list) for member_mask in mask
            }
            masks = list(distinct.values())
            return [self(item, masks, attribute, names.of_item(value, index, name)) for index, item in enumerate(value)]
        return self._scalar(value, name)

    def _is_under_secret_path(self, attribute: str) -> bool:
        while attribute and attribute not in self._paths:
            attribute = attribute.rpartition(".")[0]
        return bool(attribute)

    def _scalar(self, value: Any, name: str) -> Any:
        if isinstance(value, bool) or value == "":
            return value
        if is_large(value):
            return f"({len(value):,} characters, not shown)"
        text = str(value)
        is_known = self._secrets.is_one(text) or self._secrets.is_one(decoded_base64(text) or "")
        if is_known or is_credential(name, text, self._secrets.names):
            return HIDDEN
        if not isinstance(value, str):
            return value
        scrubbed = self._secrets.scrub_value(value)
        return HIDDEN if scrubbed == MASK else scrubbed
