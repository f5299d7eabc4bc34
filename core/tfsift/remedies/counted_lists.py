"""The list behind a block's `count = length(...)`, and the equivalent `for_each` code."""

import re
from typing import NamedTuple

from tfsift.configuration.declarations import Declaration
from tfsift.configuration.modules import Module
from tfsift.errors import RefusedError
from tfsift.hcl import expressions as e
from tfsift.hcl.text import parenthesized

_AS_LIST = ("", "tolist", "sort", "keys", "values")
INDEX = r"\s*count\.index\s*"


class CountedList(NamedTuple):
    """The list that a block counts over. `items` is its expression."""

    items: str
    condition: str = ""
    """The condition in `count`, if it has one."""
    field: str = ""
    """The attribute that keys an item, where items are objects."""
    is_text: bool = True

    @property
    def _present(self) -> str:
        return f"{self.condition} ? {self.items} : []" if self.condition else self.items

    def _loop(self, body: str) -> str:
        # `? :` needs one type for all items, and `if` needs a list even where there are no instances.
        if self.condition and "null" not in self.condition:
            return f"for item in {self.items} : {body} if {self.condition}"
        return f"for item in {parenthesized(self._present)} : {body}"

    @property
    def _key(self) -> str:
        return f"item.{self.field}" if self.field else "item"

    @property
    def for_each(self) -> str:
        return f"toset({self._present})" if self.is_text else f"{{ {self._loop(f'{self._key} => item')} }}"

    @property
    def position(self) -> str:
        """The expression that replaces `count.index`."""
        return f"index({self.items}, each.value)"

    def in_order(self, block: str, attributes: str = "") -> str:
        return f"[{self._loop(f'{block}[{self._key}]{attributes}')}]"

    @property
    def around_index(self) -> tuple[str, str]:
        """The code to put before and after an index to turn it into that item's key."""
        return f"{self.items}[", f"].{self.field}" if self.field else "]"

    @property
    def item_pattern(self) -> str:
        items = re.escape(self.items)
        return rf"(?<![\w.-])(?:{items}\[{INDEX}\]|element\(\s*{items}\s*,{INDEX}\))"


def name_of(declaration: Declaration) -> str:
    block = declaration.block
    return ".".join((block.type, *block.labels) if block.type == "module" else block.labels)


def _bare(expression: e.Expression | None) -> e.Expression | None:
    if isinstance(expression, e.Template) and len(expression.parts) == 1 and not isinstance(expression.parts[0], str):
        return _bare(expression.parts[0])
    return _bare(expression.inner) if isinstance(expression, e.Parenthesized) else expression


def counted_over(module: Module, declaration: Declaration) -> tuple[e.Expression, str] | None:
    """The argument of `length()` in a block's `count`, and the condition around it."""
    seen, conditions = set(), []
    while declaration not in seen:
        seen.add(declaration)
        count = _bare(declaration.value("count"))
        if isinstance(count, e.Conditional) and "0" in (count.if_true.text, count.if_false.text):
            is_negated = count.if_true.text == "0"
            conditions.append(f"!{parenthesized(count.condition.text)}" if is_negated else count.condition.text)
            count = _bare(count.if_false if is_negated else count.if_true)
        if not (isinstance(count, e.FunctionCall) and count.name == "length" and len(count.arguments) == 1):
            return None
        names = tuple(count.arguments[0].text.removesuffix("[*]").split("."))
        other = module.declarations.get(names if names[0] == "module" else ("resource", *names))
        if other is None:
            unique = list(dict.fromkeys(conditions))
            return count.arguments[0], " && ".join(map(parenthesized, unique) if unique[1:] else unique)
        declaration = other  # as many as another block has
    return None


def list_of(module: Module, declaration: Declaration) -> CountedList:
    found = counted_over(module, declaration)
    if found is None:
        raise RefusedError(
            f"The count of {name_of(declaration)} is not the length of a list.", "Write the for_each by hand."
        )
    collection, condition = parenthesized(found[0].text), found[1]
    if "\n" in collection + condition:
        raise RefusedError("The count takes several lines, which every reference would repeat.", "Move it to a local.")
    # A set or a map has a length too. Only an index shows what is a list, and in which order.
    texts = [source.data.decode(errors="replace").replace('\\"', '"') for source in module.sources]
    for scope in ([layer.text.replace('\\"', '"') for layer in declaration.layers], texts):
        for function in _AS_LIST:
            listed = CountedList(f"{function}({found[0].text})" if function else collection, condition)
            if any(re.search(listed.item_pattern, text) for text in scope):
                return listed
    raise RefusedError(
        f"Nothing takes an item of {collection} by count.index, so the items cannot key the objects.",
        "Write the for_each by hand.",
    )
