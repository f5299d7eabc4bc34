"""Runs terraform or tofu. Nothing here can apply."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import msgspec

from tfsift.errors import TfsiftError
from tfsift.plan.addresses import block_address
from tfsift.plan.model import Plan
from tfsift.secrets.masker import ErrorWithSecrets, Secrets
from tfsift.workspace.arguments import VARIABLES, Option, last_value
from tfsift.workspace.disk import os_problem
from tfsift.workspace.environment import OWN_TOKEN, without_hook_variables
from tfsift.workspace.given_secrets import given_secrets, secrets_in_failed_plan, secrets_in_state
from tfsift.workspace.progress import Progress

_STOP_SECONDS = 20
"""Seconds that an interrupted command gets to stop by itself."""
_NEEDS_INIT = re.compile(r"(?:terraform|tofu) init|not installed|initialization required|dependency lock file", re.I)
_TAKES_NO_VARIABLES = re.compile(r"flag provided but not defined: -var")
"""Before Terraform 1.15 and OpenTofu 1.8, only a plan needs them."""
_OWN_OPTIONS = ("detailed-exitcode", "input", "json", "out")
"""tfsift sets these itself. `check_plan_arguments` refuses those that it cannot honour."""
_LOGS = ("TF_LOG", "TF_LOG_CORE", "TF_LOG_PROVIDER")
_VALUE_LINE = re.compile(rb"(?m)^\W*(with \S+ (as|set to) |(var|local|each|module|data)\.\S+ is ).*$")
"""A diagnostic's text shows the values that went into it."""
_LONGEST_MESSAGE = 1500


class NeedsInitError(TfsiftError):
    """A provider or a module is not installed."""


class CancelledError(TfsiftError):
    def __init__(self) -> None:
        super().__init__("The plan was interrupted.", "Nothing was changed.")


class Cancellation:
    """Lets another thread interrupt whatever command is running, and any that would follow."""

    def __init__(self, within: "Cancellation | None" = None) -> None:
        """Setting `within` interrupts this one's commands too."""
        self.is_set, self._within = False, within
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()

    def set(self) -> None:
        """Interrupts the running commands, and waits until they have ended."""
        with self._lock:
            self.is_set, running = True, list(self._running)
        for process in running:
            _stop(process)

    @contextlib.contextmanager
    def running(self, start: Callable[[], "subprocess.Popen[bytes]"]) -> Iterator["subprocess.Popen[bytes]"]:
        with contextlib.ExitStack() as stack:
            with self._lock:
                if self.is_set:
                    raise CancelledError
                process = stack.enter_context(self._within.running(start)) if self._within else start()
                self._running.add(process)
            stack.callback(self._running.discard, process)
            stack.callback(_stop, process)
            yield process
        if self.is_set:
            raise CancelledError


def _stop(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is not None:
        return
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does: Terragrunt is slow to pass it on
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(_STOP_SECONDS)
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)  # providers that outlived it
    process.wait()


def find_binary(name: str | None, prefers_tofu: bool) -> str:
    if name:
        choices = [name]
    elif prefers_tofu:
        choices = ["tofu", "terraform"]
    else:
        choices = ["terraform", "tofu"]
    if found := next(filter(None, map(shutil.which, choices)), None):
        return str(Path(found).absolute())
    raise TfsiftError(
        f"{name} was not found." if name else "Neither terraform nor tofu is on PATH.",
        "Install one, name it with --binary or TFSIFT_BINARY, or pass the output of `terraform show -json`.",
    )


class Binary:
    """`options` are those of `plan`. The variables among them go to every command, as a module's source may use one."""

    def __init__(
        self, path: str, folder: Path, cancellation: Cancellation, options: Sequence[Option], env: Mapping[str, str]
    ) -> None:
        self.path, self.folder, self._cancellation = path, folder, cancellation
        self.name = Path(path).stem
        self.options = tuple(option for option in options if option.name not in _OWN_OPTIONS)
        self._out = last_value(options, "out")
        self._plan_file: Path | None = None
        unwanted = [OWN_TOKEN, "TF_CLI_ARGS", "TF_CLI_ARGS_plan"]  # `options` hold the last two already
        if not env.get("TF_LOG_PATH"):  # a log on stderr would bury the error, and holds secrets
            unwanted += _LOGS
        self.env = {name: value for name, value in without_hook_variables(env).items() if name not in unwanted}
        self.env |= {"TF_IN_AUTOMATION": "1", "CHECKPOINT_DISABLE": "1"}

    @property
    def out(self) -> Path | None:
        """Where `-out` asks for the plan to be kept."""
        return self.folder / self._out if self._out else None

    def in_folder(self, folder: Path, options: Sequence[Option], env: Mapping[str, str]) -> "Binary":
        return Binary(self.path, folder, self._cancellation, options, env)

    def plan(self, out: Path, progress: Progress) -> tuple[str, ...]:
        """Saves a plan to `out`, and returns its warnings. Takes no state lock unless asked: it would block applies."""
        errors: list[str] = []
        warnings: list[str] = []
        refreshed = 0

        def on_line(line: bytes) -> None:
            nonlocal refreshed
            event = _event(line)
            if event.get("type") == "diagnostic":
                (errors if event.get("@level") == "error" else warnings).append(_diagnostic(event["diagnostic"]))
            elif event.get("type") in ("refresh_start", "apply_start"):
                refreshed += 1
                # An instance key may be a secret, and there is no plan yet to tell.
                progress(f"reading {block_address(event['hook']['resource']['addr'])} ({refreshed})")

        lock = [] if any(option.name == "lock" for option in self.options) else ["-lock=false"]
        words = [*map(str, self.options), "-json", "-input=false", *lock, f"-out={out}"]
        self._plan_file = out
        self._run("plan", words, on_line, errors)
        return tuple(" ".join(self._secrets.scrub_error(warning).split()) for warning in dict.fromkeys(warnings))

    def init(self) -> None:
        self.output("init", "-input=false", "-no-color")

    def prepared_data_dir(self) -> Path:
        """The folder in which `init` has recorded the backend."""
        return self.folder / (self.env.get("TF_DATA_DIR") or ".terraform")

    def plan_remotely(self, on_line: Callable[[str], None]) -> None:
        """Runs a plan that is not saved, and passes on each line of its text. A remote run's errors are among them."""
        errors: list[str] = []

        def read(line: bytes) -> None:
            on_line(line.decode(errors="replace"))
            if (errors or b"Error: " in line) and (text := _error_text(line)):
                errors.append(text)

        # The last -out holds. With one from Terragrunt's `extra_arguments`, someone could apply the run.
        self._run("plan", [*map(str, self.options), "-input=false", "-no-color", "-out="], read, errors)

    def output(self, command: str, *words: str, stdin: bytes | None = None) -> bytes:
        """Runs a command, such as `show` or `state pull`, and returns its standard output."""
        variables = [str(option) for option in self.options if option.name in VARIABLES]
        try:
            return self._run(command, [*variables, *words], stdin=stdin)
        except TfsiftError as error:
            if not (variables and _TAKES_NO_VARIABLES.search(error.cause)):
                raise
        return self._run(command, words, stdin=stdin)

    def state(self) -> bytes:
        """The backend's current state."""
        legacy = last_value(self.options, "state")
        return (self.folder / legacy).read_bytes() if legacy else self.output("state pull")

    def _run(
        self,
        command: str,
        words: Sequence[str],
        on_line: Callable[[bytes], None] | None = None,
        errors: Sequence[str] = (),
        stdin: bytes | None = None,
    ) -> bytes:
        def start() -> "subprocess.Popen[bytes]":
            # Its own session keeps the terminal's Ctrl-C away: a second interrupt would cut its clean-up short.
            pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            try:
                return subprocess.Popen(
                    [self.path, *self._words(command, words)],
                    cwd=self.folder,
                    env=self.env,
                    start_new_session=True,
                    **pipes,
                )
            except OSError as error:
                raise TfsiftError(
                    f"Cannot run {self.path}: {os_problem(error)}.", "Name a working one with --binary."
                ) from None

        stderr: list[bytes] = []
        with self._cancellation.running(start) as process:
            assert process.stdin and process.stdout and process.stderr
            reader = threading.Thread(target=_drain, args=(process.stderr, stderr), daemon=True)
            reader.start()
            with contextlib.suppress(BrokenPipeError), process.stdin:
                process.stdin.write(stdin or b"")
            output = b"" if on_line else process.stdout.read()
            while on_line and (line := process.stdout.readline()):
                on_line(line)
            process.wait()
            process.stdout.close()
            reader.join(_STOP_SECONDS)
        self.stderr = b"".join(stderr)
        if process.returncode:
            raise self._failure(command, "\n".join(errors) or _error_text(self.stderr))
        return output

    def _words(self, command: str, words: Sequence[str]) -> list[str]:
        return [*command.split(), *words]

    @cached_property
    def _secrets(self) -> Secrets:
        return given_secrets(self.folder, self.options, self.env)

    def _add_stored_secrets(self, secrets: Secrets, failed_plan: Path | None) -> None:
        """A provider's error may quote a value that only the state holds, or that a data source has just read."""
        with contextlib.suppress(TfsiftError, OSError):  # then the plan could not read the state either
            secrets.add(secrets_in_state(self.state(), secrets.names))
        with contextlib.suppress(TfsiftError, msgspec.DecodeError):
            if failed_plan and failed_plan.is_file():
                plan = Plan(self.output("show", "-json", str(failed_plan)))
                secrets.add(secrets_in_failed_plan(plan, self.folder, secrets.names))

    def _failure(self, command: str, message: str) -> TfsiftError:
        secrets = self._secrets
        if command == "plan" and not _NEEDS_INIT.search(message):
            self._add_stored_secrets(secrets, self._plan_file)
        message = secrets.scrub_error(message)[:_LONGEST_MESSAGE]
        cause = f"`{self.name} {command}` failed: {message or 'it gave no reason.'}"
        if _NEEDS_INIT.search(message):
            return NeedsInitError(cause, f"Run `{self.name} init` in {self.folder}, then try again.")
        if "No value for required variable" in message:
            next_step = "Pass the variable after `--`, as in `tfsift -- -var-file=prod.tfvars`, or set TF_VAR_<name>."
            return ErrorWithSecrets(cause, next_step, secrets)
        next_step = f"Fix that, then try again; `{self.name} {command}` shows the whole message."
        return ErrorWithSecrets(cause, next_step, secrets)


def _drain(stream: IO[bytes], into: list[bytes]) -> None:
    with stream:
        into.append(stream.read())


def _event(line: bytes) -> dict[str, Any]:
    try:
        return msgspec.json.decode(line, type=dict[str, Any])
    except msgspec.DecodeError:
        return {}


def _diagnostic(diagnostic: dict[str, Any]) -> str:
    """A diagnostic as text, without the source snippet and the values, either of which may hold a secret."""
    where = diagnostic.get("range")
    place = f"{where['filename']}:{where['start']['line']}: " if where else ""
    return f"{place}{diagnostic.get('summary', '').rstrip('.')}. {diagnostic.get('detail', '')}".strip()


def _error_text(stderr: bytes) -> str:
    text = re.sub(r"\x1b\[[0-9;]*m|[│╷╵]", "", _VALUE_LINE.sub(b"", stderr).decode(errors="replace"))
    if "Error:" in text and not _TAKES_NO_VARIABLES.search(text):
        text = text[text.find("Error:") :]
    return " ".join(line.strip() for line in text.splitlines() if line.strip() and not re.match(r"\s*\d+: ", line))
