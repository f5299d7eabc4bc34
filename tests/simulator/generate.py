"""Draws a scenario from a seed."""

from collections.abc import Mapping, Sequence
from random import Random

from msgspec.structs import replace

from tests.simulator import vocabulary as words
from tests.simulator.history import HISTORIES
from tests.simulator.scenario import HIDDEN, KINDS, POLICIES, ROUTES, STAMP, Block, Scenario, Setting, Value, Write
from tests.simulator.truth import is_fair

_NAMES = ("web", "jobs", "audit")


def generate(seed: int, is_live: bool = False) -> Scenario:
    dice = Random(f"{seed} {is_live}")
    while not is_fair(scenario := _Generator(dice, is_live).scenario()):
        pass
    return scenario


class _Generator:
    def __init__(self, dice: Random, is_live: bool) -> None:
        self._dice, self._is_live = dice, is_live
        self._provider = "vault" if is_live else self._weighted({"aws": 6, "vault": 3, "azurerm": 1})
        # Few keys, so that one block's foreign key is often the key that another block's author edits.
        self._keys = [*dice.sample(words.PLAIN_KEYS, 2), *dice.sample(words.OWNED_KEYS[self._provider], 2)]

    def _chance(self, probability: float) -> bool:
        return self._dice.random() < probability

    def _weighted(self, weights: Mapping[str, int]) -> str:
        return self._dice.choices(list(weights), list(weights.values()))[0]

    def scenario(self) -> Scenario:
        dice = self._dice
        default_tags = ()
        if self._provider == "aws" and self._chance(0.3):
            default_tags = (self._entry(dice.choice(words.DEFAULT_KEYS)),)
            self._keys = [key for key in self._keys if key != default_tags[0].key]
        outside_keys = [*self._keys, *(setting.key for setting in default_tags)]
        blocks = [self._block(name, outside_keys) for name in _NAMES[: dice.choice([1, 1, 1, 1, 1, 1, 2, 2, 2, 3])]]
        layout = self._weighted({"top": 13, "folder": 5, "folders": 1, "workspaces": 1})
        if has_conflict := bool(blocks[0].kind.map) and self._chance(0.08):
            blocks[0], layout = self._with_a_conflict(blocks[0]), dice.choice(["folders", "workspaces"])
        if self._provider != "azurerm" and self._chance(0.12):
            blocks.append(self._policy(blocks[0]))
        return Scenario(
            self._provider,
            self._with_a_mark(blocks) if self._chance(0.4) else tuple(blocks),
            default_tags,
            policy_key=dice.choice(self._keys) if self._provider != "azurerm" and self._chance(0.2) else None,
            layout=layout,
            history=dice.choice(["committed", "committed", "uncommitted", *HISTORIES]),
            drift=self._weighted({"fresh": 7, "saved": 2, "seen": 1}),
            plan=self._weighted({"run": 2, "saved": 1, "json": 1}),
            reviews_one_root=layout in ("folders", "workspaces") and self._chance(0.4),
            patch=dice.choice(["printed", "written"]) if has_conflict or self._chance(0.5) else None,
            plan_fails=not self._is_live and self._chance(0.03),
        )

    def _block(self, name: str, outside_keys: Sequence[str]) -> Block:
        dice = self._dice
        types = [type for type in KINDS if type.startswith(self._provider) and type not in POLICIES]
        type = dice.choices(types, [3 if KINDS[type].map else 1 for type in types])[0]
        kind, settings, writes = KINDS[type], [], []
        if kind.map:
            settings += [self._entry(key) for key in dice.sample(self._keys, dice.randint(0, 2))]
            settings += self._special_entries()
            writes += [self._write(key, self._word()) for key in dice.sample(outside_keys, dice.randint(0, 2))]
            writes += self._special_writes(settings)
        if kind.argument:
            old, new, outside = dice.sample(kind.values, 3)
            settings.append(self._setting(None, old, new if self._chance(0.3) else old))
            if self._chance(0.6 if type == "aws_ecs_service" else 0.15):
                writes.append(self._write(None, outside))
        return Block(
            name,
            type,
            tuple(settings),
            tuple(writes),
            in_module=self._chance(0.4),
            has_for_each=self._chance(0.2),
            is_autoscaled=type == "aws_ecs_service" and self._chance(0.8),
        )

    def _with_a_conflict(self, block: Block) -> Block:
        """One root has a foreign key, and the author edits that key of the same block in the other root."""
        dice, (old, new) = self._dice, self._dice.sample(words.WORDS, 2)
        key, route = dice.choice(self._keys), dice.choice(["var-file", "workspace", "workspace", "tfvars", "literal"])
        edit = Setting(key, dice.choice([None, None, old]), new, route, only_in=1)
        write = Write(key, self._word(), remedy=dice.choice([None, "ignore-here", "ignore-globally"]))
        settings, writes = ([item for item in items if item.key != key] for items in (block.settings, block.writes))
        return replace(block, settings=(edit, *settings), writes=(write, *writes), in_module=True)

    def _policy(self, first: Block) -> Block:
        type = next(type for type in POLICIES if type.startswith(self._provider))
        old, new = self._dice.sample(POLICIES[type].values, 2)
        setting = self._setting(None, old, self._dice.choice([old, new]))
        return Block("users", type, (setting,), in_module=first.in_module)

    def _word(self) -> str:
        return self._dice.choice(words.WORDS)

    def _setting(self, key: str | None, old: Value, new: Value, route: str | None = None) -> Setting:
        return Setting(
            key,
            old,
            new,
            route or self._dice.choice(["literal", "literal", *(route for route in ROUTES if route != "sensitive")]),
            as_map=key is not None and self._chance(0.5),
            in_module=self._chance(0.4),
            only_in=self._dice.choice([None, 0, 1]),
        )

    def _entry(self, key: str) -> Setting:
        old, new = self._dice.sample(words.WORDS, 2)
        return self._setting(key, *self._dice.choice([(old, old), (old, new), (old, None), (old, None), (None, new)]))

    def _special_entries(self) -> list[Setting]:
        dice, found = self._dice, []
        if self._chance(0.12):
            old, new = dice.sample(words.WORDS, 2)
            added = replace(self._setting(STAMP, None, new, "literal"), in_module=True)
            found.append(dice.choice([added, *(self._setting(STAMP, old, value) for value in (old, old, new))]))
        if self._provider == "aws" and self._chance(0.08):
            old, new = dice.sample(words.WORDS, 2)
            found.append(self._setting(HIDDEN, old, dice.choice([old, new])))
        if self._chance(0.2):
            key, secret, route = dice.choice(
                [
                    (dice.choice(words.SECRET_KEYS), words.plain_secret, None),
                    ("Note", words.evident_secret, None),
                    ("Note", words.plain_secret, "sensitive"),
                ]
            )
            old = secret(dice)
            found.append(self._setting(key, old, secret(dice) if self._chance(0.7) else old, route))
        return found

    def _write(self, key: str | None, value: Value) -> Write:
        return Write(key, value, root=self._dice.choice([0, 0, 1]), instance=self._dice.randrange(2))

    def _special_writes(self, settings: Sequence[Setting]) -> list[Write]:
        dice, found = self._dice, []
        if self._provider == "aws" and self._chance(0.08):
            found.append(self._write(words.RESERVED_KEY, self._word()))
        if self._chance(0.05):
            found.append(self._write(dice.choice(self._keys), None))
        if self._chance(0.15):
            secrets = [
                (dice.choice(words.SECRET_KEYS), words.plain_secret(dice)),
                ("Comment", words.evident_secret(dice)),
                ("Comment", words.OUTPUT_SECRET),
                *(("Comment", setting.old) for setting in settings if setting.route == "sensitive"),
            ]
            found.append(self._write(*dice.choice(secrets)))
        return found

    def _with_a_mark(self, blocks: list[Block]) -> tuple[Block, ...]:
        if written := [index for index, block in enumerate(blocks) if block.writes]:
            index = self._dice.choice(written)
            writes = list(blocks[index].writes)
            self._dice.shuffle(writes)
            writes[0] = replace(writes[0], remedy=self._dice.choice(["ignore-here", "ignore-globally", "adopt"]))
            blocks[index] = replace(blocks[index], writes=tuple(writes))
        return tuple(blocks)
