"""Valid HCL that python-hcl2's grammar lacks."""

from pathlib import Path

import pytest

from tests.hcl.test_editing import NEW, block, ignored
from tfsift.configuration.evaluate import Evaluator
from tfsift.configuration.tree import Configuration
from tfsift.errors import SourceError
from tfsift.hcl.checking import breaks_syntax
from tfsift.hcl.source import SourceFile
from tfsift.plan.model import NO_CHANGES, Plan
from tfsift.workspace.disk import Disk

VALUES = {
    "!!true": True,
    "! ! !true": False,
    "- -1": 1,
    "--1.5 * 2": 3,
    "-(-1)": 1,
    "5 - -1": 6,
    "5 - - -1": 4,
    "5 + - - 1": 6,
    "5--1": 6,
    "true != !!false": True,
    "[for a--b in [1] : - -a--b if !!true]": [1],
    "[{ a = 1 }][ * ].a": [1],
    "[{ a = 1 }][\n*\n].a": [1],
    "[{ a = 1 }]. *.a": [1],
    "core::max(1, 2)": 2,
    "true ? core :: max(1, 2) : 0": 2,
    "core::try({}.a, 3)": 3,
    "<<EOT\na${<<EOT\nb\nEOT\n}c\nEOT": "ab\nc\n",
    "<<EOT\ncat <<EOT\n${1}\nEOT": "cat <<EOT\n1\n",
}


def parsed(text):
    (found,) = SourceFile(Path("main.tf"), block(f"  n = {text}\n").encode()).blocks
    found.parse()
    return found


@pytest.mark.parametrize("text", VALUES)
def test_it_is_evaluated_and_its_block_can_be_edited(tmp_path, text):
    evaluator = Evaluator(Configuration(tmp_path, Disk()), Plan(NO_CHANGES))
    assert evaluator.constant(parsed(text).value("n")).plain == VALUES[text]
    assert ignored(block(f"  n = {text}\n")) == block(f"  n = {text}\n\n{NEW}")


@pytest.mark.parametrize("text", ["a !! b", "!!", "a[ * 1]", "core::()", "a ! -b"])
def test_what_only_looks_like_it_is_refused(text):
    with pytest.raises(SourceError):
        parsed(text)


@pytest.mark.parametrize("text", VALUES)
def test_the_check_before_a_write_takes_it(text):
    assert not breaks_syntax(Path("main.tf"), None, block(f"  n = {text}\n").encode())
