"""Runs a unit's plan through Terragrunt. All else goes straight to the binary in its working copy, and runs no hook."""

import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.configuration.terragrunt.unit import Unit
from tfsift.errors import TfsiftError
from tfsift.secrets.masker import Secrets
from tfsift.workspace.arguments import Option
from tfsift.workspace.binary import Binary, Cancellation, CancelledError, NeedsInitError, find_binary
from tfsift.workspace.given_secrets import given_secrets
from tfsift.workspace.progress import Progress
from tfsift.workspace.remote.backend import BACKEND_FILE, remote_blocks
from tfsift.workspace.unit_settings import assumes_role, extra_environment, known_inputs

_SETTINGS = {
    "TG_NON_INTERACTIVE": "true",
    "TG_NO_COLOR": "true",
    "TG_NO_TIPS": "true",
    "TG_LOG_LEVEL": "warn",
    "TG_LOG_CUSTOM_FORMAT": "%msg",
    "TG_BACKEND_REQUIRE_BOOTSTRAP": "true",  # an older release would otherwise create the bucket
    "TG_DISABLE_BUCKET_UPDATE": "true",
}
_UNWANTED = re.compile(
    r"(TG|TERRAGRUNT)_(BACKEND_BOOTSTRAP|ALL|GRAPH|FILTER.*|CONFIG|WORKING_DIR|LOG_.*|TF_FORWARD_STDOUT|.*OUT_DIR)"
)
_MOCKED = re.compile(r"Config (.+?) is a dependency of (.+?) that has no outputs, but mock outputs provided")


def _binary_of(unit: Unit | None, named: str | None, env: Mapping[str, str]) -> str:
    """The binary that Terragrunt would choose, unless tfsift was given one."""
    configured = unit and unit.settings.at("terraform_binary").data
    name = (
        named
        or env.get("TG_TF_PATH")
        or env.get("TERRAGRUNT_TFPATH")
        or (configured if isinstance(configured, str) else None)
    )
    return find_binary(name, prefers_tofu=True)


def _has_remote_backend(source: UnitConfiguration) -> bool:
    if source.unit and source.unit.settings.at("remote_state").at("backend").data == "remote":
        return True
    try:
        return bool(remote_blocks(source))
    except TfsiftError:  # the plan says what is wrong
        return False


class _Terragrunt(Binary):
    unit: Binary

    def _words(self, command: str, words: Sequence[str]) -> list[str]:
        return ["run", "--", *super()._words(command, words)]

    @cached_property
    def _secrets(self) -> Secrets:
        return self.unit._secrets

    def _add_stored_secrets(self, secrets: Secrets, failed_plan: Path | None) -> None:
        self.unit._add_stored_secrets(secrets, failed_plan)


class UnitBinary(Binary):
    """`source` gives the unit as it is now, since a plan may move its working copy."""

    def __init__(
        self,
        name: str | None,
        source: Callable[[], UnitConfiguration],
        cancellation: Cancellation,
        options: Sequence[Option],
        env: Mapping[str, str],
    ) -> None:
        self._source, self._unit = source, source()
        path = _binary_of(self._unit.unit, name, env)
        super().__init__(path, self._unit.working_copy.folder, cancellation, options, env)
        self._original_env = dict(self.env)
        self.env |= extra_environment(self._unit, env)

    def _through_terragrunt(self) -> _Terragrunt:
        if not (path := shutil.which("terragrunt", path=self._original_env.get("PATH"))):
            raise TfsiftError(
                f"{self._unit.folder} is a Terragrunt unit, and terragrunt is not on PATH.",
                "Install it, or pass the output of `terragrunt run -- show -json`.",
            )
        env = {name: value for name, value in self._original_env.items() if not _UNWANTED.fullmatch(name)}
        env |= _SETTINGS | {"TG_TF_PATH": self.path, "PWD": str(self._unit.folder)}
        runner = _Terragrunt(str(Path(path).absolute()), self._unit.folder, self._cancellation, self.options, env)
        runner.unit = self
        return runner

    @property
    def _secrets(self) -> Secrets:
        unit = self._source()
        options = [*self.options, *(Option("var-file", str(path)) for path in unit.wrapper_variable_files)]
        return given_secrets(unit.working_copy.folder, options, known_inputs(unit, self.env) | self.env)

    @property
    def out(self) -> Path | None:
        """In the working copy, where Terragrunt would put it and where `terragrunt apply` looks for it."""
        folder = self.folder if self.folder.is_dir() else self._unit.folder
        return folder / self._out if self._out else None

    def init(self) -> None:
        self._through_terragrunt()._run("init", ["-input=false", "-no-color"])

    def prepared_data_dir(self) -> Path:
        """Terragrunt would run `init` with the plan, which is too late to learn that the plan runs remotely."""
        if self._unit.is_remote and not self._unit.data_dir.is_dir():  # only the fetched source shows its backend
            self._fetch_source()
        if not (self._unit.data_dir / BACKEND_FILE).exists() and _has_remote_backend(self._unit):
            self._init_working_copy()
        return self._unit.data_dir

    def _fetch_source(self) -> None:
        """Where mock_outputs are allowed only for `plan`, `init` fails, and `plan -help` fetches and plans nothing."""
        for command, words in (("init", ["-input=false", "-no-color"]), ("plan", ["-help"])):
            try:
                self._through_terragrunt()._run(command, words)
                break
            except CancelledError:
                raise
            except TfsiftError:  # the plan says what is wrong
                continue
        self._unit = self._source()
        self.folder = self._unit.working_copy.folder

    def _init_working_copy(self) -> None:
        self.init()
        self._unit = self._source()
        self.folder = self._unit.working_copy.folder

    def plan_remotely(self, on_line: Callable[[str], None]) -> None:
        self._through_terragrunt().plan_remotely(on_line)
        self._unit = self._source()

    def plan(self, out: Path, progress: Progress) -> tuple[str, ...]:
        runner = self._through_terragrunt()
        warnings = runner.plan(out, progress)
        if not out.exists():
            raise TfsiftError(
                f"Terragrunt made no plan for {self._unit.folder}.", "Look for an `exclude` block in the unit."
            )
        self._unit = self._source()
        self.folder = self._unit.working_copy.folder
        mocked = (self._unit.folder / found[1] for found in _MOCKED.finditer(runner.stderr.decode(errors="replace")))
        names = dict.fromkeys(self._unit.shown(path.parent) for path in mocked)
        notes = [f"The unit {name} has no outputs yet, so this plan uses mock_outputs." for name in names]
        return *notes, *warnings

    def output(self, command: str, *words: str, stdin: bytes | None = None) -> bytes:
        if command == "show" and (not self._unit.data_dir.is_dir() or assumes_role(self._unit, self.env)):
            shown = self._through_terragrunt()._run(command, words)
            # A hook writes to the same stream.
            return next((line for line in shown.splitlines() if line.startswith(b'{"format_version"')), shown)
        if not self.folder.is_dir():
            raise self._needs_init(f"{self._unit.folder} has no working copy yet.")
        try:
            return super().output(command, *words, stdin=stdin)
        except NeedsInitError as error:
            raise self._needs_init(error.cause) from None

    def _needs_init(self, cause: str) -> NeedsInitError:
        return NeedsInitError(cause, f"Run `terragrunt init` in {self._unit.folder}, then try again.")
