"""A value too large to read is shown by its size."""

import base64
import random

from tests.builders import plan, resource, review
from tfsift.secrets.hiding import Hider
from tfsift.values.large import is_large_binary

OLD, NEW = (base64.b64encode(random.Random(size).randbytes(size)).decode() for size in (1_800_000, 2_100_000))


def test_a_large_value_is_real_and_shown_by_its_size(tmp_path):
    changed = resource("aws_s3_object.this", {"content_base64": OLD}, {"content_base64": NEW})
    reviewed = review(tmp_path, plan(changed))
    assert reviewed.changes[0].verdict == "real"
    assert Hider(reviewed.context.secrets)(NEW) == "(2,800,000 characters, not shown)"


def test_base64_of_text_is_still_searched_for_credentials():
    assert is_large_binary(OLD)
    assert not is_large_binary(base64.b64encode(b"password=example\n" * 150_000).decode())
