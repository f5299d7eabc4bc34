"""What the binary is given."""

import json
import sys

import pytest

from tfsift import TfsiftError
from tfsift.workspace.arguments import plan_options
from tfsift.workspace.binary import Binary, Cancellation, CancelledError

# Like an older binary, it takes no variables for `state pull`.
ECHO = """
import json, os, pathlib, sys
if sys.argv[1] == "state" and sys.argv[3:]:
    sys.exit("Error parsing command-line flags: flag provided but not defined: -var")
said = json.dumps([sys.argv[1:], sorted(name for name in os.environ if name.startswith("TF_"))])
pathlib.Path("said").write_text(said)
print(said)
"""


def binary(folder, given=(), cancellation=None, **env):
    path = folder / "terraform"
    path.write_text(f"#!{sys.executable} -IS{ECHO}")
    path.chmod(0o755)
    return Binary(str(path), folder, cancellation or Cancellation(), plan_options(given, env), env)


def test_options_from_the_environment_come_first_and_cannot_change_the_exit_code(tmp_path):
    env = {"TF_CLI_ARGS_plan": "-detailed-exitcode -out x -var 'a=b c'", "TF_CLI_ARGS": "-no-color", "TF_LOG": "INFO"}
    binary(tmp_path, ["--var-file", "p.tfvars"], **env).plan(tmp_path / "out", print)
    words, names = json.loads((tmp_path / "said").read_text())
    assert words[:5] == ["plan", "-var=a=b c", "-no-color", "-var-file=p.tfvars", "-json"]
    assert names == ["TF_IN_AUTOMATION"]


def test_a_log_with_a_file_of_its_own_is_kept(tmp_path):
    assert "TF_LOG" in json.loads(binary(tmp_path, TF_LOG="INFO", TF_LOG_PATH="log").output("version"))[1]


def test_variables_alone_reach_the_other_commands_that_take_them(tmp_path):
    terraform = binary(tmp_path, ["-target", "a.b", "-var", "a=1"])
    assert json.loads(terraform.output("show", "-json"))[0] == ["show", "-var=a=1", "-json"]
    assert json.loads(terraform.output("state pull"))[0] == ["state", "pull"]


def test_an_open_quote_in_the_environment_is_named():
    with pytest.raises(TfsiftError, match="TF_CLI_ARGS_plan"):
        plan_options([], {"TF_CLI_ARGS_plan": "-var 'a"})


def test_cancelling_one_plan_spares_the_rest_but_not_the_other_way_round(tmp_path):
    everything = Cancellation()
    Cancellation(within=everything).set()
    later = binary(tmp_path, cancellation=Cancellation(within=everything))
    assert later.output("version")
    everything.set()
    with pytest.raises(CancelledError):
        later.output("version")
