"""Finds a host's token where Terraform and OpenTofu keep it."""

import contextlib
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from tfsift.errors import TfsiftError
from tfsift.hcl import expressions as e
from tfsift.hcl.source import SourceFile
from tfsift.workspace.disk import read_if_there
from tfsift.workspace.environment import without_hook_variables

_VARIABLE = "TF_TOKEN_"
_HELPER_SECONDS = 120


class _Credentials(msgspec.Struct):
    token: str = ""


class _Helper(msgspec.Struct):
    args: list[str] = []


class _CliConfiguration(msgspec.Struct):
    credentials: dict[str, _Credentials] = {}
    credentials_helper: dict[str, _Helper] = {}


def token_for(host: str, env: Mapping[str, str]) -> str:
    """From TF_TOKEN_*, else from the CLI's configuration, else from its credentials helper."""
    for name, token in env.items():
        spelled = name.removeprefix(_VARIABLE).replace("__", "-").replace("_", ".")
        if name.startswith(_VARIABLE) and spelled.lower() == host and token:
            return token
    configurations = [_read(path) for path in _configuration_files(env)]
    for configuration in configurations:
        for name, credentials in configuration.credentials.items():
            if name.lower() == host and credentials.token:
                return credentials.token
    for configuration in configurations:
        for name, helper in configuration.credentials_helper.items():
            if token := _ask_helper(name, helper, host, env):
                return token
    variable = _VARIABLE + host.replace("-", "__").replace(".", "_")
    raise TfsiftError(f"There is no token for {host}.", f"Run `terraform login {host}`, or set {variable}.")


def _home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())


def _cli_folders(env: Mapping[str, str]) -> list[Path]:
    return [_home(env) / ".terraform.d", Path(env.get("XDG_CONFIG_HOME") or _home(env) / ".config", "opentofu")]


def _configuration_files(env: Mapping[str, str]) -> Iterator[Path]:
    """The one that wins comes first."""
    if named := env.get("TF_CLI_CONFIG_FILE") or env.get("TERRAFORM_CONFIG"):
        yield Path(named)
        return
    for folder in _cli_folders(env):
        yield from sorted([*folder.glob("*.tfrc"), *folder.glob("*.tfrc.json")], reverse=True)
    yield from (_home(env) / ".terraformrc", _home(env) / ".tofurc", _cli_folders(env)[1] / "tofurc")


def _read(path: Path) -> _CliConfiguration:
    data = (read_if_there(path) or b"").removeprefix(b"\xef\xbb\xbf")
    found = _CliConfiguration()
    try:
        if data.lstrip().startswith(b"{"):
            return msgspec.json.decode(data, type=_CliConfiguration)
        for block in SourceFile(path, data, is_json=False).body.blocks():
            if block.type == "credentials" and block.labels:
                found.credentials[block.labels[0]] = _Credentials(e.constant_text(block.value("token")) or "")
            elif block.type == "credentials_helper" and block.labels:
                arguments = block.value("args")
                items = arguments.items if isinstance(arguments, e.List) else ()
                found.credentials_helper[block.labels[0]] = _Helper([e.constant_text(item) or "" for item in items])
    except (msgspec.DecodeError, TfsiftError):  # the parser's message might quote a token
        raise TfsiftError(
            f"Cannot read the tokens in {path}.", f"Repair its syntax, or set {_VARIABLE}<host>."
        ) from None
    return found


def _ask_helper(name: str, helper: _Helper, host: str, env: Mapping[str, str]) -> str:
    program = f"terraform-credentials-{name}"
    folders = [folder / "plugins" for folder in _cli_folders(env)]
    paths = [
        path for folder in folders for pattern in (f"{program}*", f"*_*/{program}*") for path in folder.glob(pattern)
    ]
    for path in sorted(path for path in paths if path.name.partition("_v")[0] == program):
        with contextlib.suppress(OSError, subprocess.SubprocessError, msgspec.DecodeError):
            done = subprocess.run(
                [str(path), *helper.args, "get", host],
                env=without_hook_variables(env),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_HELPER_SECONDS,
                check=True,
            )
            return msgspec.json.decode(done.stdout, type=_Credentials).token
    return ""
