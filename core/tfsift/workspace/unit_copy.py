"""Builds a unit's working copy inside a private copy, without Terragrunt.

So no hook or run_cmd() runs, and no backend is set up. Values that only Terragrunt can evaluate are taken from its
last run: from the plan's variables, and from the generated files.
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
from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.configuration.tree import LOCK_FILE
from tfsift.configuration.value import Value
from tfsift.errors import TfsiftError
from tfsift.hcl.text import quote
from tfsift.plan.model import Plan
from tfsift.workspace.arguments import Option, plan_options
from tfsift.workspace.binary import Binary, CancelledError, NeedsInitError
from tfsift.workspace.copied_tree import NOT_COPIED, CopiedFiles, CopiedTree, remove
from tfsift.workspace.disk import read_if_there
from tfsift.workspace.unit_settings import as_variable, assumes_role, known_inputs, unit_with_env
from tfsift.workspace.working_copy import is_generated

_PLAN_IN_PLACE = "Plan it in place, with Terragrunt."
_REGISTRY = re.compile(r"tfr://([^/]*)/([^?]+)\?version=([^&]+)")


class PlanSetup(NamedTuple):
    """The folder to plan in, and the environment and options that Terragrunt would pass."""

    folder: Path
    env: dict[str, str]
    variables: list[Option]
    """The `-var` options of `extra_arguments`."""
    files: list[Option]
    """Its `-var-file` options."""


class UnitCopy:
    def __init__(self, original: UnitConfiguration, tree: CopiedTree, env: Mapping[str, str]) -> None:
        self._original, self._working_copy, self._tree, self._env = original, original.working_copy, tree, env
        self._cache = {tree.of(self._working_copy.package.parent.parent)}
        if original.error:
            raise original.error
        if assumes_role(original, env):
            raise TfsiftError(
                "Terragrunt gets this unit's credentials itself, and a private copy is planned without it.",
                _PLAN_IN_PLACE,
            )
        unit = unit_with_env(original, env)
        if unit and not all(block.at("env_vars").is_known for block in unit.plan_extras()):
            raise TfsiftError("The env_vars of the unit's extra_arguments cannot be worked out.", _PLAN_IN_PLACE)
        if not self._working_copy.folder.is_dir():
            raise NeedsInitError(
                f"{original.folder} has no working copy yet.", "Run `terragrunt init` there, then try again."
            )

    def build(self, plan: Plan, binary: Binary) -> PlanSetup:
        """`plan` is a plan of the original, and `binary` has the private copy's environment."""
        source, original = self._original.over(CopiedFiles(self._tree)), self._original
        if source.error:
            raise source.error
        if list(map(fingerprint, source.doubts)) != list(map(fingerprint, original.doubts)):
            raise TfsiftError("A generate block that tfsift cannot work out differs in the copy.", _PLAN_IN_PLACE)
        if _extra_arguments(source) != _extra_arguments(original):
            raise TfsiftError("The -var options or the env_vars of extra_arguments differ in the copy.", _PLAN_IN_PLACE)
        is_in_place = self._working_copy.folder == original.folder
        if is_in_place and source.source.package != original.folder:
            raise TfsiftError("The unit has a source in the copy, and none here.", _PLAN_IN_PLACE)
        folder = self._tree.of(original.folder) if is_in_place else self._copy_module(source, binary)
        package = folder if is_in_place else self._tree.of(self._working_copy.package)
        source, evaluator = original.over(CopiedFiles(self._tree)), Evaluator(original, plan)
        for variable in original.root.module.declared("variable"):
            evaluator.root_variable(variable.block.labels[0], variable)
        learnt = evaluator.root_values.learnt
        if is_in_place:
            for name in original.written.keys() - source.written.keys():
                if (path := Path(os.path.normpath(folder / name))).is_relative_to(package) and is_generated(path):
                    path.unlink()
        else:
            _copy_over(self._tree.of(source.folder), folder, self._cache)
        if not (folder / LOCK_FILE).exists() and (lock := read_if_there(self._working_copy.folder / LOCK_FILE)):
            (folder / LOCK_FILE).write_bytes(lock)
        for name, data in self._generated(source, learnt).items():
            if (path := Path(os.path.normpath(folder / name))).is_relative_to(package):
                remove(path)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(self.relocated(data))
        files = []
        if source.unit:
            files = [self._variable_file(folder, name) for name in source.unit.variable_files]
        options = [Option("var-file", str(path)) for path in files if path.is_file()]
        return PlanSetup(folder, self._inputs(source, learnt), _variables(source), options)

    def _variable_file(self, folder: Path, name: str) -> Path:
        path = Path(os.path.normpath(name))
        if not path.is_absolute():
            return folder / name
        return self._tree.of(path) if self._tree.holds(path) else path

    def _copy_module(self, source: UnitConfiguration, binary: Binary) -> Path:
        package, data_dir = self._tree.of(self._working_copy.package), self._tree.of(self._working_copy.data_dir)
        kept = self._tree.top.with_name("data")
        data_dir.rename(kept)
        try:
            remove(package)
            if source.source.package:
                _copy_over(self._tree.of(source.source.package), package, self._cache)
                return package / (source.source.inner or "")
            folder = self._tree.of(self._working_copy.folder)
            if _address(source) == _address(self._original):
                _copy_over(
                    self._working_copy.package,
                    package,
                    {self._working_copy.folder / name for name in self._working_copy.added},
                )
            else:
                _copy_over(self._fetch(source, binary), package)
            return folder
        finally:
            data_dir.parent.mkdir(parents=True, exist_ok=True)
            kept.rename(data_dir)

    def _fetch(self, source: UnitConfiguration, binary: Binary) -> Path:
        """Downloads another version of a remote source, by having the binary get it as a module."""
        address = source.unit and source.unit.address.data
        if not isinstance(address, str) or source.source.inner != self._original.source.inner:
            raise TfsiftError("The unit has another source in the copy, which tfsift cannot fetch.", _PLAN_IN_PLACE)
        lines = f"source = {quote(address)}"
        if found := _REGISTRY.fullmatch(address):
            lines = f"source = {quote('/'.join(filter(None, found.group(1, 2))))}\nversion = {quote(found[3])}"
        folder = self._tree.work_folder("fetched")
        remove(folder)
        folder.mkdir(parents=True)
        (folder / "main.tf").write_text(f'module "source" {{\n{lines}\n}}\n')
        package = folder / ".terraform/modules/source"
        try:
            binary.in_folder(folder, (), binary.env | {"TF_DATA_DIR": ".terraform"}).output("get")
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
        last = {name: read_if_there(self._working_copy.folder / name) for name in {*original.written, *source.written}}
        for name, generated in before.items():
            text = re.sub(r"\A# Generated by Terragrunt.*\n", "", (last[name] or b"").decode(errors="replace"))
            if not learnt.learn_formatted(generated.contents, text):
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
                raise TfsiftError(f"Only Terragrunt can work out the {name} that the copy generates.", _PLAN_IN_PLACE)
        return files

    def _inputs(self, source: UnitConfiguration, learnt: InferredValues) -> dict[str, str]:
        """The unit's inputs as TF_VAR_*. The plan's values override them wherever the copy does not differ."""
        known, env = known_inputs(source, self._env), dict[str, str]()
        for variable in source.root.module.declared("variable"):
            name = variable.block.labels[0]
            if (given := source.input(name, variable)) is None:
                continue
            value, before = learnt.filled(given), self._original.input(name, variable) or Value(None)
            if value.is_known:
                if value.data is not None:
                    env[f"TF_VAR_{name}"] = as_variable(value)
            elif f"TF_VAR_{name}" in known:
                env[f"TF_VAR_{name}"] = known[f"TF_VAR_{name}"]
            elif fingerprint(given) != fingerprint(before):
                raise TfsiftError(f"Only Terragrunt can work out the input {name} of the copy.", _PLAN_IN_PLACE)
        return {name: self._relocated_text(text) for name, text in env.items()}

    def _relocated_text(self, text: str) -> str:
        return self._in_tree(text) or self.relocated(text.encode()).decode()

    def _in_tree(self, text: str) -> str | None:
        path = Path(os.path.normpath(text))
        is_ours = path.is_relative_to(self._original.repository) and os.path.lexists(self._tree.of(path))
        return f"{self._tree.top}{text}" if is_ours else None

    def relocated(self, data: bytes) -> bytes:
        """Points absolute paths, as Terragrunt's functions return them, at the copy and not at the user's files."""

        def moved(found: re.Match[bytes]) -> bytes:
            return b'"%s"' % os.fsencode(self._in_tree(os.fsdecode(found[1])) or found[1])

        return re.sub(rb'"(/[^"\\\n]*)"', moved, data)


def _address(source: UnitConfiguration) -> object:
    return source.working_copy.is_redirected or (source.unit and fingerprint(source.unit.address))


def _variables(source: UnitConfiguration) -> list[Option]:
    if not source.unit:
        return []
    arguments = [argument for block in source.unit.plan_extras() for argument in block.at("arguments").parts]
    words = [argument.data if isinstance(argument.data, str) else "" for argument in arguments]
    return [option for option in plan_options(words, {}) if option.name == "var" and option.value]


def _extra_arguments(source: UnitConfiguration) -> object:
    tables = [block.at("env_vars") for block in source.unit.plan_extras()] if source.unit else []
    return _variables(source), [fingerprint(table) for table in tables if table.data is not None]


def _copy_over(folder: Path, target: Path, left_out: Collection[Path] = ()) -> None:
    """Copies a folder over another. Links are followed, as Terragrunt does."""
    target.mkdir(parents=True, exist_ok=True)
    if not folder.is_dir():
        return
    for path in folder.iterdir():
        if path.name in NOT_COPIED or path.name.startswith("terraform.tfstate") or path in left_out:
            continue
        if path.is_file():
            remove(target / path.name)
            shutil.copy2(path, target / path.name)
        elif path.is_dir() and not (path.is_symlink() and folder.resolve().is_relative_to(path.resolve())):
            _copy_over(path, target / path.name, left_out)
