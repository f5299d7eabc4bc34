"""What a scenario is made of. Each field's default is its simplest value, which is what shrinking tries."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

Value = str | int | None
"""None is a key that is not there."""


class Kind(NamedTuple):
    """A resource type: its map of tags, and one other argument with the values that it takes."""

    map: str | None
    argument: str | None = None
    values: tuple[Value, ...] = ()


KINDS = {
    "aws_cloudwatch_log_group": Kind("tags", "retention_in_days", (7, 14, 30, 90, 365)),
    "aws_sqs_queue": Kind("tags", "delay_seconds", (5, 10, 30, 60, 90)),
    "aws_ecs_service": Kind("tags", "desired_count", (2, 3, 4, 6, 0, 25)),
    "azurerm_resource_group": Kind("tags"),
    "vault_identity_entity": Kind("metadata"),
    "vault_pki_secret_backend_role": Kind(None, "ttl", ("3600", "2h", "72h", "90m", "600")),
}
POLICIES = {
    "aws_iam_policy": Kind(None, "policy", ("sqs:SendMessage", "sqs:*", "logs:GetLogEvents", "ecs:UpdateService")),
    "vault_policy": Kind(None, "policy", ("read", "list", "update", "delete")),
}
"""The value is the action in a document. That refers to the first block, and so is unknown while that one changes."""
KINDS |= POLICIES
AUTOSCALER_RANGE = range(1, 11)

STAMP = "Deployed"
"""The source adds `timestamp()` to this key's value."""
HIDDEN = "Inventory"
"""The provider's `ignore_tags` hides this key."""

MODULE_ROUTES = ("literal", "local", "default", "override", "yaml", "template")
"""Routes that work in a module as well as in a root."""
FILE_ROUTES = (*MODULE_ROUTES, "tfvars", "auto-json", "var-file", "workspace")
"""Routes on which a committed file has the value."""
OMITTED_ROUTES = ("forgotten-file", "forgotten-flag")
"""The source never changes. The apply had an option that the plan lacks."""
UNTRACKED_ROUTES = ("ignored-file", "flag", "environment", "sensitive")
ROUTES = (*FILE_ROUTES, *OMITTED_ROUTES, *UNTRACKED_ROUTES)
_ROUTES_OF_A_RUN = (*OMITTED_ROUTES, "flag", "environment", "sensitive")


class Setting(Struct, frozen=True, omit_defaults=True):
    """One value that the author sets: `old` at the last apply, and `new` now."""

    key: str | None
    """A key of the kind's map, or None for its other argument."""
    old: Value
    new: Value
    route: str = "literal"
    as_map: bool = False
    """The route carries a map that is merged in, and not only the key's value."""
    in_module: bool = False
    """The route starts in the block's module, and not in the root that calls it."""
    only_in: int | None = None
    """The one root that has the edit, where each root has a value of its own."""


class Write(Struct, frozen=True, omit_defaults=True):
    """What someone does to an object outside Terraform."""

    key: str | None
    value: Value
    root: int = 0
    instance: int = 0
    remedy: str | None = None
    """The user marks this row so. With no marked row, the patch is the suggested one."""


class Block(Struct, frozen=True, omit_defaults=True):
    name: str
    type: str
    settings: tuple[Setting, ...] = ()
    writes: tuple[Write, ...] = ()
    in_module: bool = False
    has_for_each: bool = False
    is_autoscaled: bool = False

    @property
    def kind(self) -> Kind:
        return KINDS[self.type]

    @property
    def instances(self) -> tuple[str | None, ...]:
        return ("a", "b") if self.has_for_each else (None,)

    def address(self, instance: str | None) -> str:
        module = "module.app." if self.in_module else ""
        return f"{module}{self.type}.{self.name}" + (f'["{instance}"]' if instance else "")

    def starts_in_module(self, setting: Setting) -> bool:
        return self.in_module and setting.in_module and setting.route in MODULE_ROUTES

    def holds_literally(self, setting: Setting) -> bool:
        return setting.route == "literal" and (setting.in_module or not self.in_module)


class Root(NamedTuple):
    index: int
    environment: str
    folder: str
    workspace: str = "default"

    @property
    def name(self) -> str:
        """As `--all` names it."""
        return self.folder if self.workspace == "default" else self.environment


LAYOUTS = {
    "top": (Root(0, "prod", "."),),
    "folder": (Root(0, "prod", "envs/prod"),),
    "folders": (Root(0, "prod", "envs/prod"), Root(1, "dev", "envs/dev")),
    "workspaces": (Root(0, "prod", "app", "prod"), Root(1, "dev", "app", "dev")),
}


class Scenario(Struct, frozen=True, omit_defaults=True):
    provider: str
    blocks: tuple[Block, ...] = ()
    default_tags: tuple[Setting, ...] = ()
    policy_key: str | None = None
    """A policy grants access by this key."""
    layout: str = "top"
    history: str = "committed"
    """Where git has the source that was applied. See history.py."""
    drift: str = "fresh"
    """`saved` in the state by `apply -refresh-only`, or `seen` by tfsift and then saved."""
    plan: str = "run"
    """tfsift runs the plan, or is given it `saved` or as `json`."""
    reviews_one_root: bool = False
    patch: str | None = None
    """The user has it `printed` or `written`, or with None only runs `check`."""
    plan_fails: bool = False
    """The provider fails with a message that quotes the state's values."""

    @property
    def roots(self) -> tuple[Root, ...]:
        return LAYOUTS[self.layout]

    @property
    def reviewed(self) -> tuple[Root, ...]:
        return self.roots[:1] if self.reviews_one_root else self.roots

    @property
    def provider_block(self) -> Block:
        """Holds the default tags, as a resource's block holds its own."""
        return Block("defaults", "aws_sqs_queue", self.default_tags)

    def settings(self) -> Iterator[tuple[Block, Setting]]:
        for block in (*self.blocks, self.provider_block):
            yield from ((block, setting) for setting in block.settings)

    def writes(self) -> Iterator[tuple[Root, Block, str | None, Write]]:
        for block in self.blocks:
            for write in block.writes:
                instance = block.instances[write.instance % len(block.instances)]
                yield self.roots[write.root % len(self.roots)], block, instance, write

    def value(self, block: Block, setting: Setting, root: Root, is_edited: bool) -> Value:
        """What the author wants in a root, before or after the edit."""
        if not is_edited:
            return setting.old
        if setting.only_in is None or self._is_shared(block, setting):
            return setting.new
        return setting.new if setting.only_in % len(self.roots) == root.index else setting.old

    def _is_shared(self, block: Block, setting: Setting) -> bool:
        if block.starts_in_module(setting) or setting.route in _ROUTES_OF_A_RUN:
            return True
        return self.layout == "workspaces" and setting.route not in ("var-file", "workspace")


def object_name(root: Root, block: Block, instance: str | None) -> str:
    return "-".join(filter(None, (root.environment, block.name, instance)))
