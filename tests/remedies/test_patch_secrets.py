"""A patch file and an undo record cannot be masked: each leaves a secret out or is refused, and stays exact."""

import base64
import gzip
import hashlib
import io
import json
import lzma
import subprocess
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.builders import foreign_tag, here, plan, project, resource, write_files
from tests.leaks import leaks, stored
from tfsift import TfsiftError
from tfsift.patch.line_diff import replacements
from tfsift.patch.patch import FileChange, refuse_new_secrets
from tfsift.patch.reversing import restored, reverse_of
from tfsift.secrets.masker import Secrets

SECRET, TAG = "Zq7xT0pk9Wv", 'tags["Backup"]'
KNOWN = resource("example_key.a", {"a": SECRET}, sensitive={"a": True})


def patch_of(tmp_path, files, address="aws_vpc.a", **options):
    opened, plan_file = project(tmp_path, plan(foreign_tag(address), KNOWN), files)
    reviewed = opened.review(plan_file)
    return opened, reviewed, reviewed.patch([here(address, TAG, **options)])


def vendoring(tmp_path, name, content):
    files = {
        "main.tf": 'module "net" {\n  source = "acme/net/aws"\n}\n',
        ".terraform/modules/modules.json": json.dumps({"Modules": [{"Key": "net", "Dir": ".terraform/modules/net"}]}),
        ".terraform/modules/net/main.tf": 'resource "aws_vpc" "a" {\n}\n',
        f".terraform/modules/net/{name}": content,
    }
    return patch_of(tmp_path, files, "module.net.aws_vpc.a", vendor=True)


def assert_applies(opened, patch):
    subprocess.run(["git", "apply"], input=patch.diff(), cwd=opened.root, check=True)
    assert all(file.path.read_bytes() == file.new for file in patch.files)


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner", data)
    return buffer.getvalue()


def tarred(data):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("inner")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


PACKINGS = {
    "text": lambda data: data,
    "binary": lambda data: b"\0\xff\xfe" + data + b"\0",
    "utf-16": lambda data: data.decode().encode("utf-16"),
    "gzip": gzip.compress,
    "zip": zipped,
    "zip after a script": lambda data: b"#!/usr/bin/env python\n" + zipped(data),
    "zip in zip": lambda data: zipped(zipped(data)),
    "zip in tar": lambda data: tarred(zipped(data)),
}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("value", [SECRET, "postgres://app:Zq7x-url@db", "Server=db;Password=Zq7x-ado;"])
def test_context_stops_short_of_a_secret(tmp_path, value, ending):
    source = f'resource "aws_vpc" "a" {{\n  a = "{value}"\n}}\n# {value}\n'.replace("\n", ending)
    opened, _, patch = patch_of(tmp_path, source)
    assert not leaks(patch.diff())
    assert_applies(opened, patch)


@pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)
@pytest.mark.parametrize("line", [f"join {SECRET}", "url = https://app:Zq7x-url@db"])
def test_a_vendored_file_with_a_secret_is_written_but_never_put_in_a_patch_file(tmp_path, pack, line):
    content = pack(f"# settings\n{line}\n".encode() * 9)
    opened, reviewed, patch = vendoring(tmp_path, "blob", content)
    with pytest.raises(TfsiftError, match=r"vendor/net/blob.* holds a sensitive value"):
        patch.diff()
    assert not leaks("".join(map(patch.preview, patch.files)))
    opened.write(reviewed, patch)
    assert (opened.root / "vendor/net/blob").read_bytes() == content
    assert not leaks(stored(opened.root / ".tfsift"))
    opened.undo()
    assert not (opened.root / "vendor").exists()


@pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)
def test_a_vendored_file_with_no_secret_goes_into_the_patch_file(tmp_path, pack):
    opened, _, patch = vendoring(tmp_path, "blob", pack(b"print('hello')\n"))
    assert_applies(opened, patch)


@pytest.mark.parametrize("pack", [lzma.compress, lambda data: zipped(data)[:-30], lambda _: zipped(bytes(17 << 20))])
def test_an_archive_that_cannot_be_searched_is_refused(tmp_path, pack):
    with pytest.raises(TfsiftError, match="cannot be searched"):
        vendoring(tmp_path, "blob", pack(b"print('hello')\n"))[2].diff()


def test_a_line_with_a_secret_is_rewritten_and_undone_without_keeping_it(tmp_path):
    source = f'resource "aws_vpc" "a" {{ a = {{ b = "é{SECRET}", c = sensitive("Zq7x-other") }} }}\n'
    opened, reviewed, patch = patch_of(tmp_path, source)
    with pytest.raises(TfsiftError, match=r"quote a line of main\.tf"):
        patch.diff()
    opened.write(reviewed, patch)
    assert TAG in (opened.root / "main.tf").read_text()
    assert not leaks(stored(opened.root / ".tfsift"))
    opened.undo()
    assert (opened.root / "main.tf").read_text() == source


def test_a_write_that_would_leave_a_secret_to_the_undo_record_alone_is_refused(tmp_path):
    with pytest.raises(TfsiftError, match=r"main\.tf:2"):
        reverse_of(FileChange(tmp_path, "main.tf", f"a\nb {SECRET}\n".encode(), b"a\n", secrets=Secrets([SECRET])))


def test_an_edit_may_move_a_secret_but_not_bring_one_in(tmp_path):
    secrets = Secrets([SECRET, "postgres"])
    gains = FileChange(tmp_path, "a.tf", b"a = 1\n", f'a = "{SECRET}"\n'.encode(), secrets=secrets)
    with pytest.raises(TfsiftError, match=r"write a sensitive value into a\.tf"):
        refuse_new_secrets([gains])
    refuse_new_secrets([gains, FileChange(tmp_path, "b.tf", gains.new, b"", secrets=secrets)])
    refuse_new_secrets([FileChange(tmp_path, "a.tf", b"", b'engine = "postgres"\n', secrets=secrets)])


def test_a_record_of_the_first_release_still_undoes(tmp_path):
    old, new = b"a = 1\nb = 2\n", b"a = 1\nb = 3\nc = 4\n"
    file = {"name": "main.tf", "old": hashlib.sha256(old).hexdigest(), "new": hashlib.sha256(new).hexdigest()}
    file["reverse"] = [[6, 18, base64.b64encode(b"b = 2\n").decode()]]
    opened, _ = project(tmp_path, plan(), {"main.tf": new})
    write_files(opened.root, {".tfsift/undo-00000001.json": json.dumps({"format_version": 1, "files": [file]})})
    opened.undo()
    assert (opened.root / "main.tf").read_bytes() == old


TEXTS = st.lists(st.sampled_from([SECRET.encode(), b"\n", b"\r\n", b" ", b"}", b"a = ", b"\xc3\xa9", b"\xff"]))


@given(TEXTS.map(b"".join), TEXTS.map(b"".join))
def test_any_write_is_reversed_exactly_with_no_secret(tmp_path_factory, old, new):
    new += b"\n" + b"".join(line + b"\n" for line in old.splitlines() if SECRET.encode() in line)
    reverse = reverse_of(FileChange(tmp_path_factory.getbasetemp(), "a", old, new, secrets=Secrets([SECRET])))
    assert restored(new, reverse) == old
    assert not any(leaks(kept) for *_, kept in reverse.splices)


def test_the_line_diff_compares_each_line_a_bounded_number_of_times():
    class Line(bytes):
        looks = 0

        def __hash__(self):
            Line.looks += 1
            return super().__hash__()

    old = [Line(b"%d\n" % (number % 7)) for number in range(8000)]
    new = [one for number, line in enumerate(old) for one in ([line, Line(b"+\n")] if number % 20 == 0 else [line])]
    rebuilt = list(old)
    for change in reversed(replacements(old, new)):
        rebuilt[change.old_start : change.old_end] = new[change.new_start : change.new_end]
    assert rebuilt == new
    assert Line.looks < 50 * len(old)
    assert sum(change.old_end - change.old_start for change in replacements(old, new)) < len(old) / 100
