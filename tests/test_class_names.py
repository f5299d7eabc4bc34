"""A class's name says which class it is, wherever it is read."""

import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent
CLASS = re.compile(r"^ *class (\w+)[(:\[]", re.MULTILINE)


def test_no_two_classes_share_a_name():
    files_by_name = defaultdict(list)
    for file in (*ROOT.glob("core/**/*.py"), *ROOT.glob("tui/**/*.py")):
        for name in CLASS.findall(file.read_text(encoding="utf-8")):
            files_by_name[name].append(file.relative_to(ROOT).as_posix())
    assert "Review" in files_by_name
    assert {name: files for name, files in files_by_name.items() if len(files) > 1} == {}
