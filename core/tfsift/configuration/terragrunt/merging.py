"""Merges a unit's file with those that it includes."""

from tfsift.configuration import functions
from tfsift.configuration.value import OBJECT, TUPLE, InvalidError, Value, unknown, unread
from tfsift.values.equality import UNKNOWN

_BY_KEY = ("inputs", "generate", "dependency", "terraform")
_DEEP = ("inputs", "dependency")


def merged(parent: Value, child: Value, strategy: Value) -> Value:
    """Merges two evaluated files by an include's `merge_strategy`."""
    if strategy.data == "no_merge":
        return child
    if parent.data is UNKNOWN or strategy.data not in ("shallow", "deep"):
        doubt = unread("an include that tfsift cannot work out", [parent, strategy])
        parent = Value(dict.fromkeys(_BY_KEY, doubt))
    both = parent.data | child.data
    for name in set(_BY_KEY) & parent.data.keys() & child.data.keys():
        join = _deep if strategy.data == "deep" and name in _DEEP else _shallow
        both[name] = join(parent.data[name], child.data[name])
    arguments = [file.at("terraform").get("extra_arguments") for file in (parent, child)]
    if arguments[0] and arguments[1] and isinstance(both["terraform"].data, dict):
        together = {"extra_arguments": _shallow(arguments[0], arguments[1])}
        both["terraform"] = both["terraform"]._replace(data=both["terraform"].data | together)
    return Value(both, kind=OBJECT)


def _shallow(parent: Value, child: Value) -> Value:
    try:
        return functions.call("merge", [Value({}), parent, child])
    except InvalidError:
        return unread("an expression that fails", [parent, child])


def _deep(parent: Value, child: Value) -> Value:
    """Maps are merged at every depth, and lists are joined."""
    origins = parent.origins | child.origins
    if isinstance(parent.data, list) and isinstance(child.data, list):
        return Value([*parent.data, *child.data], origins, kind=TUPLE)
    if not all(isinstance(side.data, dict | list) or side.data is UNKNOWN for side in (parent, child)):
        return child
    if not all(isinstance(side.data, dict) and side.rest is None for side in (parent, child)):
        return unknown("deep merge", [parent, child]).placed(child.site)
    shared = {key: _deep(parent.data[key], child.data[key]) for key in parent.data.keys() & child.data.keys()}
    return Value(parent.data | child.data | shared, origins, kind=OBJECT, site=child.site)
