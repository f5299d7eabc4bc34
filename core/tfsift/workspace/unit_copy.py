"""Builds a unit's working copy in a mirror, without Terragrunt: so no hook or run_cmd() runs, and no backend is set up.

What only a run can tell is taken from the last one: from the plan's variables, and from the generated files.
"""

import os
import re
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from tfsift.configuration.comparison import fingerprint
from tfsift.configuration.evaluate import Evaluator
from tfsift.configuration.inferred import InferredValues
from tfsift.configuration.partial import Value
from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.configuration.tree import LOCK_FILE
from tfsift.errors import TfsiftError
from tfsift.hcl.text import quote
from tfsift.plan.model import Plan
from tfsift.workspace.arguments import Option, plan_options
from tfsift.workspace.binary import Binary, CancelledError, NeedsInitError
from tfsift.workspace.copied_tree import NOT_COPIED, CopiedFiles, CopiedTree, remove
from tfsift.workspace.disk import read_if_there
from tfsift.workspace.unit_settings import as_variable, assumes_role, known_inputs, on_this_machine

_IN_PLACE = "Plan it in place, with Terragrunt."
_REGISTRY = re.compile(r"tfr://([^/]*)/([^?]+)\?version=([^&]+)")


class PlanSetup(NamedTuple):
    folder: Path
    env: dict[str, str]
    variables: list[Option]
    """The `-var` options of `extra_arguments`."""
    files: list[Option]


class UnitCopy:
    def __init__(self, original: UnitConfiguration, tree: CopiedTree, env: Mapping[str, str]) -> None:
        self._original, self._copy, self._tree, self._env = original, original.working_copy, tree, env
        self._cache = {tree.of(self._copy.package.parent.parent)}
        if original.error:
            raise original.error
        if assumes_role(original, env):
            raise TfsiftError(
                "Terragrunt gets this unit's credentials itself, and a private copy is planned without it.", _IN_PLACE
            )
        unit = on_this_machine(original, env)
        if unit and not all(block.at("env_vars").is_known for block in unit.plan_extras()):
            raise TfsiftError("The env_vars of the unit's extra_arguments cannot be worked out.", _IN_PLACE)
        if not self._copy.folder.is_dir():
            raise NeedsInitError(
                f"{original.folder} has no working copy yet.", "Run `terragrunt init` there, then try again."
            )

    def build(self, plan: Plan, binary: Binary) -> PlanSetup:
        """`plan` is of the original, and `binary` has the mirror's environment."""
        source, original = self._original.over(CopiedFiles(self._tree)), self._original
        if source.error:
            raise source.error
        if list(map(fingerprint, source.doubts)) != list(map(fingerprint, original.doubts)):
            raise TfsiftError("A generate block that tfsift cannot work out differs in the copy.", _IN_PLACE)
        if _extras(source) != _extras(original):
            raise TfsiftError("The -var options or the env_vars of extra_arguments differ in the copy.", _IN_PLACE)
        folder = self._lay_module(source, binary)
        source, evaluator = original.over(CopiedFiles(self._tree)), Evaluator(original, plan)
        for variable in original.root.module.declared("variable"):
            evaluator.root_variable(variable.block.labels[0], variable)
        learnt = evaluator.root_values.learnt
        _lay(self._tree.of(source.folder), folder, self._cache)
        if not (folder / LOCK_FILE).exists() and (lock := read_if_there(self._copy.folder / LOCK_FILE)):
            (folder / LOCK_FILE).write_bytes(lock)
        for name, data in self._generated(source, learnt).items():
            if (path := Path(os.path.normpath(folder / name))).is_relative_to(self._tree.of(self._copy.package)):
                remove(path)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(self.relocated(data))
        files = (self._variable_file(folder, name) for name in (source.unit.variable_files if source.unit else ()))
        options = [Option("var-file", str(path)) for path in files if path.is_file()]
        return PlanSetup(folder, self._inputs(source, learnt), _variables(source), options)

    def _variable_file(self, folder: Path, name: str) -> Path:
        path = Path(os.path.normpath(name))
        return (self._tree.of(path) if self._tree.holds(path) else path) if path.is_absolute() else folder / name

    def _lay_module(self, source: UnitConfiguration, binary: Binary) -> Path:
        package, data_dir = self._tree.of(self._copy.package), self._tree.of(self._copy.data_dir)
        kept = self._tree.top.with_name("data")
        data_dir.rename(kept)
        try:
            remove(package)
            if source.source.package:
                _lay(self._tree.of(source.source.package), package, self._cache)
                return package / (source.source.inner or "")
            folder = self._tree.of(self._copy.folder)
            if _address(source) == _address(self._original):
                _lay(self._copy.package, package, {self._copy.folder / name for name in self._copy.added})
            else:
                _lay(self._fetch(source, binary), package)
            return folder
        finally:
            data_dir.parent.mkdir(parents=True, exist_ok=True)
            kept.rename(data_dir)

    def _fetch(self, source: UnitConfiguration, binary: Binary) -> Path:
        """Another version of a remote source, which the binary downloads as it would a module."""
        address = source.unit and source.unit.address.data
        if not isinstance(address, str) or source.source.inner != self._original.source.inner:
            raise TfsiftError("The unit has another source in the copy, which tfsift cannot fetch.", _IN_PLACE)
        lines = f"source = {quote(address)}"
        if found := _REGISTRY.fullmatch(address):
            lines = f"source = {quote('/'.join(filter(None, found.group(1, 2))))}\nversion = {quote(found[3])}"
        folder = self._tree.top.with_name("fetched")
        remove(folder)
        folder.mkdir()
        (folder / "main.tf").write_text(f'module "source" {{\n{lines}\n}}\n')
        package = folder / ".terraform/modules/source"
        try:
            binary.elsewhere(folder, (), binary.env | {"TF_DATA_DIR": ".terraform"}).output("get")
        except CancelledError:
            raise
        except TfsiftError as error:  # once it has the module, it may object that the call gives no arguments
            if "download" in error.cause.lower() or not any((package / (source.source.inner or "")).glob("*")):
                raise
        return package

    def _generated(self, source: UnitConfiguration, learnt: InferredValues) -> dict[str, bytes]:
        original, files = self._original, {}
        before = {
            name: original.generated[path] for name, path in original.written.items() if path in original.generated
        }
        last = {name: read_if_there(self._copy.folder / name) for name in {*original.written, *source.written}}
        for name, one in before.items():
            text = re.sub(r"\A# Generated by Terragrunt.*\n", "", (last[name] or b"").decode(errors="replace"))
            if not learnt.learn_formatted(one.contents, text):
                raise TfsiftError(
                    f"The working copy's {name} is not what its generate block gives now.", "Plan again, in place."
                )
        for name, path in source.written.items():
            contents = source.generated[path].contents if path in source.generated else None
            if contents is None or (name in before and fingerprint(contents) == fingerprint(before[name].contents)):
                files[name] = last[name] or b""
            elif isinstance(text := learnt.filled(contents).data, str):
                files[name] = text.encode()
            else:
                raise TfsiftError(f"Only Terragrunt can work out the {name} that the copy generates.", _IN_PLACE)
        return files

    def _inputs(self, source: UnitConfiguration, learnt: InferredValues) -> dict[str, str]:
        """The plan's values override these, wherever the copy does not differ."""
        here, env = known_inputs(source, self._env), dict[str, str]()
        for variable in source.root.module.declared("variable"):
            name = variable.block.labels[0]
            if (given := source.input(name, variable)) is None:
                continue
            value, before = learnt.filled(given), self._original.input(name, variable) or Value(None)
            if value.is_known:
                env |= {} if value.data is None else {f"TF_VAR_{name}": as_variable(value)}
            elif f"TF_VAR_{name}" in here:
                env[f"TF_VAR_{name}"] = here[f"TF_VAR_{name}"]
            elif fingerprint(given) != fingerprint(before):
                raise TfsiftError(f"Only Terragrunt can work out the input {name} of the copy.", _IN_PLACE)
        return {name: self._relocated_text(text) for name, text in env.items()}

    def _relocated_text(self, text: str) -> str:
        return self._in_tree(text) or self.relocated(text.encode()).decode()

    def _in_tree(self, text: str) -> str | None:
        path = Path(os.path.normpath(text))
        is_ours = path.is_relative_to(self._original.repository) and os.path.lexists(self._tree.of(path))
        return f"{self._tree.top}{text}" if is_ours else None

    def relocated(self, data: bytes) -> bytes:
        """Terragrunt's functions give whole paths, which would lead back to the user's files."""

        def moved(found: re.Match[bytes]) -> bytes:
            return b'"%s"' % os.fsencode(self._in_tree(os.fsdecode(found[1])) or found[1])

        return re.sub(rb'"(/[^"\\\n]*)"', moved, data)


def _address(source: UnitConfiguration) -> object:
    return source.working_copy.is_redirected or (source.unit and fingerprint(source.unit.address))


def _variables(source: UnitConfiguration) -> list[Option]:
    blocks = source.unit.plan_extras() if source.unit else []
    words = [one.data if isinstance(one.data, str) else "" for block in blocks for one in block.at("arguments").parts]
    return [option for option in plan_options(words, {}) if option.name == "var" and option.value]


def _extras(source: UnitConfiguration) -> object:
    tables = [block.at("env_vars") for block in source.unit.plan_extras()] if source.unit else []
    return _variables(source), [fingerprint(table) for table in tables if table.data is not None]


def _lay(folder: Path, target: Path, left_out: Collection[Path] = ()) -> None:
    """Copies a folder over another. Links are followed, as Terragrunt does."""
    target.mkdir(parents=True, exist_ok=True)
    for path in folder.iterdir() if folder.is_dir() else ():
        if path.name in NOT_COPIED or path.name.startswith("terraform.tfstate") or path in left_out:
            continue
        if path.is_file():
            remove(target / path.name)
            shutil.copy2(path, target / path.name)
        elif path.is_dir() and not (path.is_symlink() and folder.resolve().is_relative_to(path.resolve())):
            _lay(path, target / path.name, left_out)
