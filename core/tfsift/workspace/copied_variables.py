"""The variables with which to plan a changed copy of the source.

A plan lists the value of every variable, and not where it came from. Passing them all would hide an edit of a default
or a variable file, and passing none would lose what was given on the command line. So each is pinned to the plan's
value, unless the source accounts for that value and sets it differently in the copy.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tfsift.configuration.comparison import fingerprint
from tfsift.configuration.evaluate import Evaluator
from tfsift.configuration.modules import source_names
from tfsift.configuration.root_values import auto_loaded_files, is_automatic
from tfsift.configuration.tree import Configuration
from tfsift.configuration.value import as_text
from tfsift.errors import TfsiftError
from tfsift.hcl.source import SourceFile
from tfsift.plan.format import decode_value
from tfsift.plan.model import Plan
from tfsift.values.equality import UNKNOWN
from tfsift.workspace.arguments import VARIABLES, Option

_SUFFIXES = (".tfvars", ".tfvars.json")


class _Setting(NamedTuple):
    text: object
    value: Any
    file: Path | None = None


def _may_equal(written: Any, planned: Any) -> bool:
    """Whether a value in the source may be the plan's value, allowing for type conversion and unknown parts."""
    if isinstance(written, dict) and isinstance(planned, dict):
        return written.keys() == planned.keys() and all(_may_equal(written[key], planned[key]) for key in written)
    if isinstance(written, list) and isinstance(planned, list):
        return len(written) == len(planned) and all(map(_may_equal, written, planned))
    return written is UNKNOWN or written == planned or as_text(written) == (as_text(planned) or UNKNOWN)


class _SourceVariables:
    """The values that one version of the source gives its root variables."""

    def __init__(self, configuration: Configuration, plan: Plan, env: Mapping[str, str]) -> None:
        self.configuration, self._plan, self._env = configuration, plan, env
        variables = configuration.root.module.declared("variable")
        self.declared = {variable.block.labels[0]: variable for variable in variables}

    def path(self, name: str | None) -> Path:
        return self.configuration.files.real(self.configuration.in_root(name or ""))

    def has(self, path: Path | None) -> bool:
        return path is not None and self.configuration.files.read(path) is not None

    def file(self, path: Path) -> dict[str, _Setting]:
        if not (data := self.configuration.files.read(path)):
            return {}
        evaluator = Evaluator(self.configuration, self._plan)
        scope = evaluator.module_scope(self.configuration.root)
        values = {name: attribute.value for name, attribute in SourceFile(path, data).body.attributes.items()}
        found = {name: evaluator.value(expression, scope) for name, expression in values.items()}
        return {
            name: _Setting((values[name].text, fingerprint(value)), value.plain, path) for name, value in found.items()
        }

    def _given(self, name: str, text: str) -> _Setting:
        return _Setting(text, UNKNOWN if isinstance(self._plan.variables.get(name), dict | list) else text)

    def settings(self, options: Sequence[Option]) -> dict[str, _Setting]:
        """The setting that wins, for each variable that has one."""
        inputs = {name: self.configuration.input(name, variable) for name, variable in self.declared.items()}
        found = {name: _Setting(fingerprint(value), value.plain) for name, value in inputs.items() if value}
        for name in self.declared:
            if (text := self._env.get(f"TF_VAR_{name}")) is not None:
                found[name] = self._given(name, text)
        for path in auto_loaded_files(self.configuration):
            found |= self.file(self.configuration.files.real(path))
        for option in options:
            if option.name == "var":
                name, _, text = (option.value or "").partition("=")
                found[name] = self._given(name, text)
            else:
                found |= self.file(self.path(option.value))
        return found

    def declaration(self, name: str) -> list[str]:
        return [layer.text for layer in self.declared[name].layers] if name in self.declared else []


class CopiedVariables:
    """`changed` are the files in which `copy` may differ from `original`, the source of `plan`."""

    def __init__(
        self,
        plan: Plan,
        original: Configuration,
        copy: Configuration,
        changed: Collection[Path],
        env: Mapping[str, str],
    ) -> None:
        self._plan, self._changed = plan, changed
        self._original, self._copy = _SourceVariables(original, plan, env), _SourceVariables(copy, plan, env)

    def choose(self, options: Sequence[Option], are_all_options: bool) -> tuple[list[Option], dict[str, Any]]:
        """The options to pass, with absolute paths, and the values to pin.

        `are_all_options` says that the plan was made with no other options.
        """
        given = [option for option in options if option.name in VARIABLES]
        if not are_all_options:
            given = [*(Option("var-file", str(path)) for path in self._unnamed_files(given)), *given]
        before, after = {}, {}
        if self._changed:
            before, after = self._original.settings(given), self._copy.settings(given)
        pinned = {
            name: variable.value
            for name, variable in (self._plan.document.variables or {}).items()
            if name in self._copy.declared
            and not self._copy.declared[name].value("ephemeral")
            and not self._is_left_to_the_copy(name, before.get(name), after.get(name), are_all_options)
        }
        return list(self._usable(given)), pinned

    def _is_left_to_the_copy(
        self, name: str, before: _Setting | None, after: _Setting | None, are_all_options: bool
    ) -> bool:
        is_declared_alike = self._original.declaration(name) == self._copy.declaration(name)
        if is_declared_alike and (before and before.text) == (after and after.text):
            return False
        if before and not after and not self._copy.declared[name].value("default") and not self._copy.has(before.file):
            return False  # a required value, from a file that is not committed
        return are_all_options or _may_equal(
            before.value if before else self._default(name), self._plan.variables[name]
        )

    def _default(self, name: str) -> Any:
        """The variable's default as the plan has it, converted to the variable's type."""
        root = next(self._plan.configured_modules(), None)
        variable = root and (root[1].variables or {}).get(name)
        return decode_value(variable.default) if variable else UNKNOWN

    def _usable(self, given: Sequence[Option]) -> Iterator[Option]:
        """The options whose variable or file the copy still has."""
        for option in given:
            if option.name == "var":
                if (option.value or "").partition("=")[0] in self._copy.declared:
                    yield option
            elif (path := self._original.path(option.value)) not in self._changed or self._copy.has(path):
                yield option._replace(value=str(path))

    def _unnamed_files(self, given: Sequence[Option]) -> Iterator[Path]:
        """The changed variable files that no option names, but whose values all match the plan's."""
        original, values = self._original, self._plan.variables
        files = [path for path in sorted(self._changed) if path.name.endswith(_SUFFIXES)]
        named = {original.path(option.value) for option in given if option.name == "var-file"}
        named.update(original.configuration.wrapper_variable_files)
        files = [path for path in files if path not in named and not self._belongs_to_a_folder(path)]
        if not files:
            return
        known, taken = original.settings(given), set[str]()
        for path in files:
            now, then = original.file(path), self._copy.file(path)
            agreeing = {
                name for name, setting in now.items() if name in values and _may_equal(setting.value, values[name])
            }
            if agreeing and agreeing == now.keys() & values.keys() and not agreeing & taken:
                taken |= agreeing
                yield path
                continue
            edited = (name for name in agreeing if name not in then or then[name].text != now[name].text)
            doubtful = [
                name
                for name in edited
                if not _may_equal(known[name].value if name in known else self._default(name), values[name])
            ]
            if original.has(path) and agreeing == now.keys() & values.keys():  # nothing rules the file out
                doubtful += (then.keys() - now.keys()) & values.keys()
            if doubtful:
                shown = original.configuration.shown(path)
                raise TfsiftError(
                    f"The plan does not tell whether {shown} set {min(doubtful)}.",
                    "Repeat the plan's -var and -var-file options after `--`.",
                )

    def _belongs_to_a_folder(self, path: Path) -> bool:
        """Whether a root module loads it automatically, as it does terraform.tfvars."""
        names = self._original.configuration.files.names(path.parent)
        return is_automatic(path.name) and bool(source_names(names, opentofu=True))
