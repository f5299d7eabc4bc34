"""What is kept from one revision to the next, and from one run to the next."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.builders import resource
from tests.classify.sketches import block
from tests.evidence.repositories import Repository
from tfsift.evidence import budget
from tfsift.evidence.changed_headers import FileComparer
from tfsift.workspace import history_cache

SOURCE_LINES = (
    *(f'output "{name}" {{\n  value = {value}\n}}\n' for name in "ab" for value in (1, 22)),
    *(f"locals {{\n  {name} = 1\n}}\n" for name in "xy"),
    'output "c" {}',
    'output "d" {\n  value = <<E\n',
    "E\n}\n",
    *("/*\n", "*/\n", "# ", "\n", "}\n"),
)
VARIABLE_LINES = ("a = 1\n", "a = 22\n", "b = 1\n", "c = {\n", "}\n", "d = <<E\n", "E\n", "/*\n", "*/\n", "# ", "e = 1")
EDITS = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 2), st.lists(st.integers(0, 20), max_size=2)), max_size=8)


@settings(max_examples=200)
@given(st.booleans(), EDITS)
def test_comparing_only_the_changed_part_gives_what_comparing_the_files_does(has_variables, edits):
    choices = VARIABLE_LINES if has_variables else SOURCE_LINES
    lines, comparer = [choices[0], choices[2], choices[1]], FileComparer("main.tf", has_variables)
    for at, removed, added in edits:
        new = "".join(lines).encode()
        lines[at : at + removed] = [choices[number % len(choices)] for number in added]
        old = "".join(lines).encode()
        assert comparer.changed_headers(old, new) == FileComparer("main.tf", has_variables).changed_headers(old, new)


QUEUES = [resource(f"acme_queue.q{size}", {"size": size}, {"size": 9}) for size in range(6)]


def source(size, release):
    blocks = "".join(block("acme_queue", "size = local.size").replace("this", f"q{n}") for n in range(len(QUEUES)))
    return f'{blocks}locals {{\n  size = {size}\n  private_name = "private-value-{release}"\n}}\n'


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(history_cache, "_FEWEST_TO_SAVE", 1)
    return Repository(tmp_path, *(source(size, release) for size in (0, 1, 2, 3, 4, 5, 9) for release in (1, 2)))


@pytest.fixture
def comparisons(monkeypatch):
    made, compare = [], FileComparer.changed_headers
    monkeypatch.setattr(FileComparer, "changed_headers", lambda *args: made.append(1) or compare(*args))
    return made


def new_run(repository):
    history_cache.cache_of.cache_clear()
    return [(row.verdict, row.cause, row.commit, row.evidence) for row in repository.review(*QUEUES).changes]


def kept_file(repository):
    (path,) = (repository.folder.parent / "cache/tfsift").glob("history-*")
    return path


@pytest.mark.parametrize(("steps", "is_cut_short"), [(1000, False), (100, True), (20, True)])
def test_a_later_run_compares_nothing_and_says_the_same(repository, comparisons, monkeypatch, steps, is_cut_short):
    monkeypatch.setattr(budget, "STEPS_OF_A_ROW", steps)
    monkeypatch.setattr(budget, "SHARED_STEPS_OF_REAL_ROWS", 0)
    monkeypatch.setattr(budget, "SHARED_STEPS", 0)
    cold = new_run(repository)
    assert ("Edited at" not in str(cold[0])) == is_cut_short
    assert comparisons
    comparisons.clear()
    assert (new_run(repository), comparisons) == (cold, [])


def test_only_a_new_commit_is_compared(repository, comparisons):
    new_run(repository)
    comparisons.clear()
    repository.commit(source(9, 3))
    new_run(repository)
    assert len(comparisons) == 1


def test_nothing_of_the_source_is_kept(repository):
    new_run(repository)
    kept = kept_file(repository)
    assert not [word for word in (b"private", b"acme", b"size", b"main.tf") if word in kept.read_bytes()]
    assert kept.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-1] + bytes([data[-1] ^ 1]), lambda data: data[:40], lambda _: b""]
)
def test_a_damaged_file_is_made_again(repository, damage):
    cold = new_run(repository)
    whole = kept_file(repository).read_bytes()
    kept_file(repository).write_bytes(damage(whole))
    assert (new_run(repository), kept_file(repository).read_bytes()) == (cold, whole)


def test_what_another_release_kept_is_not_used(repository, comparisons, monkeypatch):
    new_run(repository)
    comparisons.clear()
    monkeypatch.setattr(history_cache, "__version__", "0.0.1")
    new_run(repository)
    assert comparisons


def test_a_cache_folder_that_cannot_be_made_changes_nothing(repository):
    (repository.folder.parent / "cache").write_text("")
    assert new_run(repository)[0][2].id == repository.commits[-2]
