"""Reads an IAM policy as the `statement` blocks of the `aws_iam_policy_document` that made it."""

from typing import Any

from tfsift.configuration.value import Value, as_text
from tfsift.plan.addresses import Address, parse_address
from tfsift.providers.schemas import LIST, SET
from tfsift.values.documents import read_document

_TYPE = "aws_iam_policy_document"
ATTRIBUTES = ("json", "minified_json")
STEPS = ("statement",)
_LISTS = {"Action": "actions", "NotAction": "not_actions", "Resource": "resources", "NotResource": "not_resources"}
_PRINCIPALS = {"Principal": "principals", "NotPrincipal": "not_principals"}
_SETS = (
    *_LISTS.values(),
    *_PRINCIPALS.values(),
    *(f"{name}.identifiers" for name in _PRINCIPALS.values()),
    "condition",
    "condition.values",
)
SHAPE = {"statement": LIST} | {f"statement.{name}": SET for name in _SETS}


def document_behind(value: Value) -> Address | None:
    """The data source whose JSON a value is, unchanged."""
    for origin in value.origins:
        if origin.attribute in ATTRIBUTES and value.operation == f"{origin.name}.{origin.attribute}":
            address = parse_address(origin.name)
            return address if address and address.mode == "data" and address.type == _TYPE else None
    return None


def as_statements(planned: Any, live: Any) -> tuple[list[dict[str, Any]], list[dict[str, Any]]] | None:
    """Both policies as blocks. None if either has more than blocks can say, or they differ outside their statements."""
    old, new = read_document(planned), read_document(live)
    if not (isinstance(old, dict) and isinstance(new, dict)) or old | {"Statement": None} != new | {"Statement": None}:
        return None
    try:
        return _blocks(old), _blocks(new)
    except ValueError:
        return None


def _blocks(policy: dict[str, Any]) -> list[dict[str, Any]]:
    statements = policy.get("Statement", [])
    return [_block(statement) for statement in (statements if isinstance(statements, list) else [statements])]


def _block(statement: Any) -> dict[str, Any]:
    if _entries(statement).keys() - {"Sid", "Effect", "Condition", *_LISTS, *_PRINCIPALS}:
        raise ValueError
    block = {"sid": statement.get("Sid", ""), "effect": statement.get("Effect")}
    for field, name in _LISTS.items():
        block[name] = _texts(statement.get(field, []))
    for field, name in _PRINCIPALS.items():
        principals = {"*": "*"} if statement.get(field) == "*" else _entries(statement.get(field, {}))
        block[name] = [{"type": kind, "identifiers": _texts(ids)} for kind, ids in principals.items()]
    block["condition"] = [
        {"test": test, "variable": variable, "values": _texts(values)}
        for test, variables in _entries(statement.get("Condition", {})).items()
        for variable, values in _entries(variables).items()
    ]
    return block


def _entries(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError
    return dict(sorted(value.items()))


def _texts(value: Any) -> list[str]:
    texts = [as_text(member) for member in (value if isinstance(value, list) else [value])]
    if None in texts:
        raise ValueError
    return sorted(map(str, texts))
