"""What goes with a destroyed object: its data, or the protection that it gave."""

from typing import Any

from tfsift.dangers.danger import Danger, Harm, short_form, title_form
from tfsift.dangers.fields import as_json, at, scalars, texts_at
from tfsift.providers.catalog import matches
from tfsift.providers.risks import risks

_NAMES = ("name", "bucket", "identifier", "display_name", "metadata.name", "id")


def holds_data(kind: str, values: Any) -> bool:
    """The type's name tells, or an argument that only a store of data has."""
    data = risks()
    if matches(data.stateless, kind):
        return False
    if matches(data.holds_data, _unversioned(kind)):
        return True
    return isinstance(values, dict) and any(matches(data.data_arguments, name) for name in values)


def _unversioned(kind: str) -> str:
    return kind.removesuffix("_v1").removesuffix("_v2").removesuffix("_v3")


def loss_of_object(kind: str, values: Any, is_replaced: bool) -> Danger | None:
    """`values` are masked. Destroying or replacing a stateless object is an effect, and no danger."""
    if any(f"{path}={value}".lower() in risks().kept_on_destroy for path, value in scalars(values)):
        return None
    names = at(values, *_NAMES)
    name = f" {as_json(names[0])}" if names else " it"
    noun = "".join(texts_at(values, "manifest.kind")).lower() or _unversioned(kind).rpartition("_")[2]
    one = f"an {noun}" if noun.startswith(tuple("aeiou")) else f"a {noun}"
    if holds_data(kind, values) or noun in risks().manifests_with_data:
        verb, done = ("replaces", "replaced") if is_replaced else ("destroys", "destroyed")
        short = short_form(f"{verb} {one} with its data", f"{verb} {one}")
        title = title_form(f"{noun.capitalize()} {done} with its data")
        return Danger(Harm.DATA_LOST, "data", f"{verb}{name}, with the data in it", short, title, is_severe=True)
    if not is_replaced and matches(risks().protects, _unversioned(kind)):
        text = f"destroys{name}, and the protection that it gives"
        return Danger(Harm.PROTECTION_OFF, "protection", text, "removes a protection", "Protection removed")
    return None
