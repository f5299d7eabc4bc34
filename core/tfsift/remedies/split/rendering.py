"""Writes a split's new blocks."""

from collections.abc import Iterator
from functools import cached_property

from tfsift.errors import RefusedError
from tfsift.hcl.layout import tidy
from tfsift.hcl.source import Block
from tfsift.hcl.text import parenthesized, quote
from tfsift.plan.addresses import Address, InstanceKey
from tfsift.providers.catalog import matches
from tfsift.providers.recipes import Recipe
from tfsift.remedies.split.children import Child, Instance, look_up
from tfsift.remedies.split.loops import instance_index, instance_key, parent_loop, repetition
from tfsift.remedies.split.placeholders import as_code, filled, substituted
from tfsift.remedies.split.source_entries import Loop
from tfsift.values.equality import UNKNOWN, is_empty

META = ("provider", "count", "for_each", "depends_on", "lifecycle")
_SOURCE = "tfsift_source"


class SplitRenderer:
    def __init__(self, recipe: Recipe, parent: Block, may_be_null: bool) -> None:
        self.recipe, self.parent, self._may_be_null = recipe, parent, may_be_null
        self.child_type = recipe.child_type(parent.labels[0])

    @cached_property
    def carried(self) -> tuple[dict[str, str], list[Block]]:
        """The parent's arguments and blocks that each child repeats."""
        recipe = self.recipe

        def carries(name: str) -> bool:
            return matches(recipe.carry, name) and name not in (*META, recipe.path, *recipe.drop)

        arguments = {name: argument.value.text for name, argument in self.parent.attributes.items() if carries(name)}
        return arguments, [block for block in self.parent.blocks() if carries((*block.labels, block.type)[0])]

    def _key_template(self, child: Child) -> str:
        return "{variant}" if child.source_entry.loop is None and child.variant else self.recipe.key

    def _is_respelled(self, child: Child, name: str) -> bool:
        """Whether a key must spell a field as the provider does, because how the author spells it is not known."""
        written = (instance.entry.written.get(name, UNKNOWN) for instance in child.instances)
        return name in self.recipe.same_values and any(value is UNKNOWN for value in written)

    def address(self, child: Child, instance: Instance) -> Address:
        parent = instance.parent.address
        key: InstanceKey = parent.key
        if child.has_loop:
            written = {name: value for name, value in instance.entry.written.items() if value is not UNKNOWN}
            entry = instance.entry.planned | {n: v for n, v in written.items() if not self._is_respelled(child, n)}
            entry_key = filled(
                self._key_template(child),
                lambda name: look_up(self.recipe, instance.parent, entry, instance.sources, name, for_id=False),
            )
            if entry_key is None:
                raise RefusedError(
                    f"An entry of {parent} has no known value to key its resource by.",
                    "Apply what is pending, then split.",
                )
            key = entry_key if parent.key is None else f"{parent.key}/{entry_key}"
        return Address(parent.module, "resource", self.child_type, child.name, key)

    def _field(self, child: Child, name: str) -> str:
        """A field's code, made null where it may be empty: the new resource rejects an empty value beside another."""
        code = child.source_entry.code[name]
        if self.recipe.shape != "blocks":
            return code
        default = self.recipe.arguments.get(self.recipe.rename.get(name, name))
        for instance in child.instances:
            planned, written = instance.entry.planned.get(name), instance.entry.written.get(name, UNKNOWN)
            if default and (written is None or written is UNKNOWN):
                return f"coalesce({code}, {default})"
            if is_empty(planned) and written is not None:
                is_list = isinstance(planned, list) or isinstance(written, list)
                test = f"try(length({code}), 0) > 0" if is_list else f'{parenthesized(code)} != ""'
                return f"{test} ? {parenthesized(code)} : null"
        return code

    def _whole(self, child: Child) -> str:
        """Code for the whole collection. The parent takes null for none, and the child does not."""
        code = child.source_entry.code["value"]
        if code.startswith(("[", "{")) or all(instance.entry.planned["value"] for instance in child.instances):
            return code
        return f"coalesce({code}, {'{}' if self.recipe.block else '[]'})"

    def _nested_block(self, child: Child, name: str, arguments: dict[str, str]) -> str:
        if name == self.recipe.block:
            return (
                f"dynamic {quote(name)} {{\nfor_each = {self._whole(child)}\n\ncontent {{\n{_lines(arguments)}\n}}\n}}"
            )
        return f"{name} {{\n{_lines(arguments)}\n}}"

    def _arguments(self, child: Child) -> dict[str, str]:
        recipe, source_entry, variant = self.recipe, child.source_entry, child.variant
        known = {"parent": ".".join(self.parent.labels) + instance_index(self.parent), **source_entry.code}
        known |= {f"parent:{name}": argument.value.text for name, argument in self.parent.attributes.items()}
        known |= recipe.facts_for(self.parent.labels[0]) or {}
        if recipe.block:
            known |= {"key": f"{recipe.block}.key", "value": f"{recipe.block}.value"}
        elif recipe.shape == "whole-set":
            known["value"] = self._whole(child)
        fixed = {name: as_code(template, known.get) for name, template in recipe.strings.items()}
        fixed |= {name: substituted(template, known.get) for name, template in recipe.arguments.items()}
        arguments = self.carried[0] | {name: code for name, code in fixed.items() if code is not None}
        variant_fields = variant.fields if variant and not variant.each else ()
        ordered = (
            source_entry.code
            if source_entry.expressions and recipe.shape == "blocks"
            else [*recipe.fields, *variant_fields]
        )
        arguments |= {
            recipe.rename.get(n, n): self._field(child, n) for n in ordered if n in (*recipe.fields, *variant_fields)
        }
        arguments |= {name: code for name in recipe.strings if (code := fixed[name])}  # over the field that it holds
        if variant and variant.flag:
            arguments[variant.fields[0]] = "true"
        if variant and variant.each:
            arguments[variant.each] = child.item.text if child.item else f"{_SOURCE}.value"
        return arguments

    def _blocks(self, child: Child) -> Iterator[str]:
        yield from (block.text for block in self.carried[1])
        for name, fields in self.recipe.nested.items():
            if code := child.source_entry.code.get(name):
                lines = "".join(f"{field} = try({name}.value.{field}, null)\n" for field in fields)
                for_each = f"for_each = [for one in [{code}] : one if one != null]"
                yield f"dynamic {quote(name)} {{\n{for_each}\n\ncontent {{\n{lines}}}\n}}"

    def _variant_lists(self, child: Child) -> str:
        assert child.variant
        lists = [child.source_entry.code[name] for name in child.variant.fields if name in child.source_entry.code]
        if len(lists) == 1 and not (child.is_conditional or child.variant.each):
            return lists[0]
        safe = [code if code.startswith("[") or self.recipe.json_field else f"coalesce({code}, [])" for code in lists]
        return safe[0] if len(safe) == 1 else f"flatten([{', '.join(safe)}])"

    def _key_code(self, child: Child, name: str) -> str | None:
        variant = child.variant
        if name == "variant" and variant:
            if variant.each:
                return f"{_SOURCE}.value"
            return quote(variant.label) if variant.flag else f'join("_", {self._variant_lists(child)})'
        first, dot, rest = name.partition(".")
        code = child.source_entry.code.get(first)
        if code and self._is_respelled(child, name):
            stored = {instance.entry.planned.get(name) for instance in child.instances}
            pairs = [f"{quote(a)} = {quote(b)}" for a, b in self.recipe.same_values[name].items() if b in stored]
            return f"lookup({{ {', '.join(pairs)} }}, lower({code}), lower({code}))" if pairs else f"lower({code})"
        return code and code + dot + rest

    def _loops(self, child: Child) -> tuple[list[Loop], str | None]:
        loops = [outer] if (outer := parent_loop(self.parent)) else []
        if loop := child.source_entry.loop:
            empty = "{}" if self.recipe.shape == "map" else "[]"
            needs_guard = self._may_be_null and child.source_entry.is_argument and not self.recipe.json_field
            loops.append(loop._replace(collection=f"coalesce({loop.collection}, {empty})") if needs_guard else loop)
        if child.runs_over_field:
            loops.append(Loop(_SOURCE, "source", self._variant_lists(child)))
        condition = f"{child.source_entry.code['value']} != null" if child.source_entry.has_nulls else None
        if child.is_conditional and child.variant:
            flag = child.source_entry.code.get(child.variant.fields[0])
            condition = f"tobool({flag}) == true" if child.variant.flag else f"length({self._variant_lists(child)}) > 0"
        return loops or [Loop("tfsift_once", "once", "[true]")], condition

    def resource(self, child: Child, comments: list[str]) -> str:
        arguments, blocks = self._arguments(child), list(self._blocks(child))
        meta = {name: value.text for name in META[:3] if (value := self.parent.value(name))}
        if child.has_loop:
            loops, condition = self._loops(child)
            prefix = instance_key(self.parent)
            key = as_code(self._key_template(child), lambda name: self._key_code(child, name), prefix)
            if key is None or "each." in meta.get("provider", ""):
                raise RefusedError("tfsift cannot write a for_each for these entries.", "Split it by hand.")
            for_each, rename = repetition(loops, key, condition, [*arguments.values(), *blocks])
            meta = {name: code for name, code in meta.items() if name == "provider"} | {"for_each": for_each}
            arguments, blocks = {name: rename(code) for name, code in arguments.items()}, list(map(rename, blocks))
        nested: dict[str, dict[str, str]] = {}
        for name in [name for name in arguments if "." in name]:
            nested.setdefault(name.partition(".")[0], {})[name.partition(".")[2]] = arguments.pop(name)
        blocks += [self._nested_block(child, name, inner) for name, inner in nested.items()]
        body = "\n\n".join(filter(None, [_lines(meta), _lines(arguments), *blocks, *self._ending()]))
        head = "".join(f"{comment}\n" for comment in comments)
        return tidy(f"{head}resource {quote(self.child_type)} {quote(child.name)} {{\n{body}\n}}\n".encode()).decode()

    def _ending(self) -> Iterator[str]:
        """The `depends_on` and `prevent_destroy` that the new resources inherit from a parent that is removed."""
        if self.recipe.parent == "forget":
            if waits_for := self.parent.value("depends_on"):
                yield f"depends_on = {waits_for.text}"
            for lifecycle in self.parent.blocks("lifecycle"):
                if protected := lifecycle.value("prevent_destroy"):
                    yield f"lifecycle {{\nprevent_destroy = {protected.text}\n}}"

    def removed(self) -> str:
        note = "# Takes the old resource out of the state. Destroying it would erase every entry, other people's too.\n"
        keep = "  lifecycle {\n    destroy = false\n  }\n"
        return f"{note}removed {{\n  from = {'.'.join(self.parent.labels)}\n\n{keep}}}\n"


def _lines(arguments: dict[str, str]) -> str:
    return "\n".join(f"{name} = {code}" for name, code in arguments.items())
