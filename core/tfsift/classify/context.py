"""What the rules may look at: the plan, its source, its history, the catalog and earlier plans."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

from tfsift.changed_by.authorship import Authorships
from tfsift.classify.access_keys import AccessKeys
from tfsift.configuration.comparison import fingerprint
from tfsift.configuration.evaluate import Evaluator
from tfsift.configuration.functions import VOLATILE, call
from tfsift.configuration.provider_settings import HiddenKeys, hidden_in_plan, hidden_in_source
from tfsift.configuration.secret_values import add_source
from tfsift.configuration.tree import Configuration, Declared, Provider
from tfsift.configuration.value import Value
from tfsift.errors import SourceError
from tfsift.evidence.budget import FirstLook
from tfsift.evidence.key_search import KeySearch
from tfsift.evidence.own_files import FindFiles
from tfsift.evidence.remote_outputs import add_remote_outputs
from tfsift.evidence.revision_evaluator import RevisionEvaluator
from tfsift.evidence.source_history import SourceHistory
from tfsift.hcl.expressions import Expression
from tfsift.plan.addresses import Address, block_address, parse_address
from tfsift.plan.differences import Difference
from tfsift.plan.model import Plan
from tfsift.providers.catalog import Controller, ProviderIgnore, catalog_for
from tfsift.providers.schemas import Schemas
from tfsift.providers.team import NO_TEAM_CATALOG, TeamCatalog
from tfsift.providers.traits import TypeKnowledge
from tfsift.secrets.collecting import Collected
from tfsift.secrets.masker import Secrets, secrets_of
from tfsift.secrets.names import DEFAULT_NAMES, Names
from tfsift.values.paths import Key, Steps

_T = TypeVar("_T")
_NULL = Value(None)
_UNSET = Value(None, operation="unset")


class Context:
    def __init__(
        self,
        plan: Plan,
        configuration: Configuration,
        schemas: Schemas,
        team: TeamCatalog = NO_TEAM_CATALOG,
        root: str = ".",
        secret_names: Names = DEFAULT_NAMES,
    ) -> None:
        self.root = root
        """The name of the root module, which each of its rows carries."""
        self.plan, self.configuration, self.schemas, self.team = plan, configuration, schemas, team
        self.evaluator = Evaluator(configuration, plan)
        self.secret_names = secret_names
        self.other_secrets: list[str] = []
        """Secrets that the plan does not mark, such as a job's token. Set it before `secrets` is read."""
        self.was_drift: Callable[[str, Difference], bool] | None = None
        """Whether an earlier plan saw this very difference as drift."""
        self.authorships = Authorships({})
        """What the audit logs say, if they were asked."""
        self.past: SourceHistory | None = None
        """The repository's history, while the plan is being classified."""
        self.first_look = FirstLook()
        """Limit it to leave a long history for a later review."""
        self.key_search: KeySearch | None = None
        """The search of the whole repository, for as long as `past`."""
        self.find_in_repository: FindFiles = lambda words: ()
        self.access_keys = AccessKeys(plan, configuration, lambda words: self.find_in_repository(words))
        self.gaps: dict[str, None] = {}
        """Why the history was not used for some rows."""
        self.edited_at: dict[tuple[str, Steps], list[Expression]] = {}
        """For a row whose edit the history shows: the sites on the way to it, the innermost first."""
        self.controlled_by: dict[tuple[str, Steps], Controller] = {}
        """For a row that a controller is seen to have made: which one."""
        self.source_errors: dict[str, SourceError] = {}
        self._knowledge: dict[str, TypeKnowledge] = {}
        self._memo: dict[tuple[Any, ...], Any] = {}

    @property
    def awaits_history(self) -> bool:
        return self.first_look.is_over

    @cached_property
    def secrets(self) -> Secrets:
        found = Collected(self.secret_names)
        found.add_secret(self.other_secrets)
        add_source(found, self.configuration, self.plan)
        add_remote_outputs(found, self.plan, self.find_in_repository)
        return secrets_of(self.plan, self.schemas, found)

    def knowledge(self, resource_type: str) -> TypeKnowledge:
        found = self._knowledge.get(resource_type)
        if found is None:
            found = TypeKnowledge(resource_type, self.schemas.shape(resource_type), self.team)
            self._knowledge[resource_type] = found
        return found

    def guard_of_key(self, resource_type: str, attribute: str, key: str) -> str | None:
        """The guarded area of one key of a map, by the catalog or because a policy or selector names it."""
        if area := self.knowledge(resource_type).traits(attribute, key).guard:
            return area
        return "access" if self.access_keys.named_by(attribute.rpartition(".")[2], key) else None

    def once(self, key: tuple[Any, ...], compute: Callable[[], _T]) -> _T:
        if key not in self._memo:
            self._memo[key] = compute()
        found: _T = self._memo[key]
        return found

    def from_source(self, read: Callable[[], _T]) -> _T | None:
        """Reads from the source. A broken file gives None and is reported, and the review goes on."""
        try:
            return read() if self.configuration.has_source else None
        except SourceError as error:
            self.source_errors[error.cause] = error
        except RecursionError:
            pass
        return None

    def declared(self, address: str) -> Declared | None:
        if not self.configuration.has_source:
            return None
        block = block_address(address)
        return self.once(("declared", block), lambda: self.from_source(lambda: self._find(block)))

    def _find(self, address: str) -> Declared | None:
        parsed = parse_address(address)
        return parsed and self.configuration.find(parsed)

    def argument(self, address: str, steps: Steps) -> Value | None:
        parsed = parse_address(address) if self.configuration.has_source else None
        return self.from_source(lambda: parsed and self.given(self.evaluator, parsed, steps))

    @cached_property
    def today(self) -> RevisionEvaluator:
        return RevisionEvaluator(self.configuration, self.plan, first_look=self.first_look)

    def given(self, evaluator: Evaluator, address: Address, steps: Steps) -> Value | None:
        """What a block gives at a path. A map such as `tags_all` is the provider's defaults under the block's own."""
        if not isinstance(steps[-1], Key):
            return self._given(evaluator, address, steps)
        # A map is worked out once for the rows of all its keys.
        whole = evaluator.once((address, steps[:-1]), lambda: self._given(evaluator, address, steps[:-1]) or _UNSET)
        if whole.operation == "blocks":  # with no schema, a block can look like a map
            return self._given(evaluator, address, steps)
        return None if whole is _UNSET else whole.at(steps[-1])

    def _given(self, evaluator: Evaluator, address: Address, steps: Steps) -> Value | None:
        catalog, name = self.knowledge(address.type).catalog, str(steps[0])
        declared = evaluator.find(address) if name in catalog.defaults else None
        if declared is None:
            return evaluator.argument(address, steps)
        defaults = _defaults(evaluator, evaluator.configuration.provider_of(declared), name)
        own = evaluator.argument(address, catalog.derived[name][:1])
        merged = call("merge", [Value({}), defaults, own or Value(None)]).placed((own or defaults).site)
        return merged.at(steps[1]) if steps[1:] else merged

    def value_without_replacements(self, address: str, steps: Steps) -> Value | None:
        """The source's value if nothing that it refers to were replaced; with no `steps`, that of the whole block."""

        def read() -> Value | None:
            if output := self._output(self.today, address):
                return output
            parsed = parse_address(address)
            return parsed and (self.given(self.today, parsed, steps) if steps else self.today.arguments(parsed))

        return self.once(("recalled", address, steps), lambda: self.from_source(read))

    def _output(self, evaluator: Evaluator, address: str) -> Value | None:
        root = self.configuration.root
        output = root.module.declarations.get(tuple(address.split("."))) if address.startswith("output.") else None
        return evaluator.value(output.value("value"), evaluator.module_scope(root)) if output else None

    def inputs(self, address: str, steps: Steps) -> Hashable | None:
        """Equal for two plans only if the value, or with no `steps` the block, is made from the same inputs.

        None where the source does not tell.
        """
        value = self.value_without_replacements(address, steps)
        if value is None or any(origin.kind == "unread" for origin in value.all_origins):
            return None
        # With the values that its inputs had last, a condition takes one branch; the new ones may take the other.
        waiting = self.argument(address, steps) if steps else self._output(self.evaluator, address)
        blocks = sorted(str(origin[:3]) for origin in value.all_origins if origin.is_block)
        return fingerprint(value), waiting and fingerprint(waiting), *blocks

    def expressions(self, address: str) -> dict[str, Any] | None:
        return self.once(("expressions", block_address(address)), lambda: self.plan.expressions(address))

    def is_ignored(self, address: str, steps: Steps) -> bool:
        """Whether the block's `ignore_changes` covers a path."""
        declared = self.declared(address)
        return bool(declared and self.from_source(lambda: declared.declaration.already_ignores(steps)))

    def is_configured(self, address: str, steps: Steps) -> bool | None:
        """Whether the resource's block sets a path; None if neither the source nor the plan can say."""
        if declared := self.declared(address):
            return self.from_source(lambda: declared.declaration.sets(steps))
        found: Any = self.expressions(address)
        if found is None:
            return None
        for step in steps:
            if (
                isinstance(found, dict)
                and not found.keys() & {"references", "constant_value"}
                and (found or step == steps[0])
            ):
                if step not in found:
                    return False
                found = found[step]
            elif isinstance(found, list) and isinstance(step, int) and step < len(found):
                found = found[step]
        return True

    @cached_property
    def has_moving_inputs(self) -> bool:
        """False when no known value can come from the clock or a data source, which spares parsing the blocks."""
        words = [b'data "', b'"data"', b"ephemeral", *(f"{name}(".encode() for name in VOLATILE)]
        modules = self.from_source(lambda: {inner.module for inner in self.configuration.calls}) or set()
        return any(module.mentions(word) for module in modules for word in words)

    def provider(self, declared: Declared) -> Provider:
        return self.once(("provider", declared), lambda: self.configuration.provider_of(declared))

    def defaults(self, provider: Provider, derived: str) -> Value:
        return _defaults(self.evaluator, provider, derived)

    def hidden_by(self, provider: Provider, setting: ProviderIgnore) -> HiddenKeys:
        return self.once(("hidden", provider, setting), lambda: hidden_in_source(self.evaluator, provider, setting))

    def hidden_keys(self, address: str, setting: ProviderIgnore) -> HiddenKeys:
        """The keys that the provider configuration of a resource hides."""
        if declared := self.declared(address):
            return self.from_source(lambda: self.hidden_by(self.provider(declared), setting)) or HiddenKeys()
        configured = self.plan.configured.get(block_address(address))
        key = configured.provider_config_key if configured else ""
        return self.once(("hidden", key, setting), lambda: hidden_in_plan(self.plan.provider_expressions(key), setting))


def _defaults(evaluator: Evaluator, provider: Provider, derived: str) -> Value:
    """The tags or labels that a provider configuration adds to every resource."""
    block, _, argument = catalog_for(provider.name).defaults.get(derived, "").rpartition(".")
    steps = (block, 0, argument) if block else (argument,)
    if not argument:
        return _NULL
    return evaluator.once((provider, derived), lambda: evaluator.setting(provider, steps) or _NULL)
