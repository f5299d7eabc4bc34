"""Looks inside compressed data and archives, however they are nested."""

import io
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from tfsift.patterns import lazy

_MOST_BYTES = 16 * 1024**2
_MOST_ARCHIVES = 200
_DEFLATED = (b"\x1f\x8b", b"\x78\x9c", b"\x78\xda", b"\x78\x01")
_ZIP, _ZIP_END = b"PK\3\4", b"PK\5\6"
_DOCUMENTS = (b"%PDF-", b"\x89PNG")
# What comes before compressed text in them: a PDF's stream, or a PNG's comment.
_STREAM = lazy(rb"(?:stream\r?\n|[zi]TXt[ -~]{1,79}\0[\0\1]{1,4})(?=\x78[\x01\x5e\x9c\xda])")
# bzip2, xz, zstd, 7z and rar
_UNREAD = (b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!")


class Unpacked(NamedTuple):
    content: bytes
    is_whole: bool
    """False if some of it was too large, damaged, encrypted or of a kind that is not read."""


def _is_tar(data: bytes) -> bool:
    return data[257:262] == b"ustar"


def _is_archive(data: bytes) -> bool:
    """A zip may have a program in front of it."""
    return data.startswith((*_DEFLATED, _ZIP, *_DOCUMENTS, *_UNREAD)) or _is_tar(data) or data[-22:-18] == _ZIP_END


def unpacked(data: bytes) -> Unpacked:
    if not _is_archive(data):
        return Unpacked(data, True)
    parts, archives, room, is_whole = [data], [data], _MOST_BYTES, True
    for count, archive in enumerate(archives):
        try:
            for member in _members(archive, room):
                parts.append(member)
                if _is_archive(member):
                    archives.append(member)
                if (room := room - len(member)) <= 0 or count >= _MOST_ARCHIVES:
                    return Unpacked(b"\1".join(parts), False)
        except Exception:  # each format has errors of its own
            is_whole = False
    return Unpacked(b"\1".join(parts), is_whole)


def _members(data: bytes, most: int) -> Iterator[bytes]:
    if data.startswith(_DEFLATED):
        stream = zlib.decompressobj(wbits=47)
        yield stream.decompress(data, most)
        yield stream.unused_data
    elif data.startswith(_DOCUMENTS):
        streams = bytearray()
        for start in _STREAM.finditer(data):
            if len(streams) < most:
                streams += zlib.decompressobj().decompress(memoryview(data)[start.end() :], most - len(streams))
        yield bytes(streams)
    elif not _is_tar(data):
        import zipfile

        with zipfile.ZipFile(io.BytesIO(data)) as zipped:
            for entry in zipped.infolist():
                with zipped.open(entry) as file:
                    yield file.read(most)
    else:
        import tarfile

        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tar:
            for member in tar:
                if member.isfile() and (content := tar.extractfile(member)):
                    yield content.read(most)
