"""The evaluator agrees with `console`, or says that it does not know."""

import base64
import json
import os
import subprocess
from decimal import Decimal

import pytest

from tests.builders import write_files
from tests.live.expressions import FILES, NAMES, VARIABLES, expressions
from tests.live.tools import BINARIES, TOOLS
from tfsift import Project
from tfsift.configuration.comparison import matches_stored
from tfsift.configuration.evaluate import Evaluator
from tfsift.plan.model import Plan
from tfsift.values.equality import UNKNOWN

pytestmark = pytest.mark.live
EACH = 30
FAILS = "fails"


def answers(folder, binary, count):
    asked = f"base64encode(jsonencode([{', '.join(f'local.e{n}' for n in range(count))}]))"
    (folder / "all.tf").write_text(f"locals {{\nall = {asked}\n}}\n")
    env = {"PATH": os.defpath, "CHECKPOINT_DISABLE": "1", "HOME": str(folder)}
    command = [TOOLS / "bin" / binary, "console"]
    done = subprocess.run(command, input="local.all", cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(base64.b64decode(done.stdout.split()[-1].strip('"')))


@pytest.mark.parametrize("binary", BINARIES)
def test_generated_expressions(tmp_path, binary):
    codes = expressions(int(os.environ.get("SEED", "1")), EACH)
    source = "".join(f'variable "{n}" {{\ntype = {t}\ndefault = {v}\n}}\n' for n, (t, v) in VARIABLES.items())
    source += "".join(f'locals {{\ne{n} = try(jsonencode({code}), "{FAILS}")\n}}\n' for n, code in enumerate(codes))
    write_files(tmp_path, FILES | {"main.tf": source})
    configuration = Project(tmp_path).configuration()
    evaluator = Evaluator(configuration, Plan(b'{"format_version": "1.2", "resource_changes": []}'))
    wrong, known = [], set()
    for n, theirs in enumerate(answers(tmp_path, binary, len(codes))):
        expression = configuration.root.module.local(f"e{n}")
        ours, bare = evaluator.constant(expression), evaluator.constant(expression.arguments[0].arguments[0])
        # A value whose type is in doubt has no JSON, but is still compared with the state.
        is_misread = (
            theirs != FAILS and bare.is_known and not matches_stored(bare, json.loads(theirs, parse_float=Decimal))
        )
        if ours.data not in (UNKNOWN, theirs) or is_misread:
            wrong.append(f"{codes[n]}\n    is {theirs}, not {ours.data} ({bare.plain})")
        if ours.data == theirs != FAILS:
            known.add(n)
    assert not wrong, f"{len(wrong)} of {len(codes)} differ:\n" + "\n".join(sorted(wrong, key=len)[:25])
    assert {NAMES[n // EACH] for n in known if n < len(NAMES) * EACH} == set(NAMES)
    assert len(known) > len(codes) / 3
