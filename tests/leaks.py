"""Looks for made-up secrets, with none of tfsift's own code. Each starts with HEAD, and most end with TAIL."""

import base64
import contextlib
import re
import zlib

HEAD, TAIL = "Zq7x", "k9Wv"


def _decoded(run):
    digits = run.translate(bytes.maketrans(b"-_", b"+/"))
    for skip in range(4):
        data = base64.b64decode(digits[skip:] + b"A" * ((skip - len(digits)) % 4))
        yield data
        with contextlib.suppress(zlib.error):
            yield zlib.decompressobj(wbits=47).decompress(data)
    yield from (bytes.fromhex(pairs.decode()) for pairs in re.findall(rb"(?:[0-9a-f]{2}){4,}", run))


def leaks(output, layers=2):
    """The surroundings of each secret in `output`, be it plain, in base64, compressed or in hexadecimal."""
    data = (output.encode() if isinstance(output, str) else output).replace(b"\0", b"")
    marks = re.finditer(f"{HEAD}|{TAIL}".encode(), data)
    found = [data[max(mark.start() - 80, 0) : mark.end() + 20] for mark in marks]
    for run in set(re.findall(rb"[A-Za-z0-9+/_-]{8,}", data)) if layers else ():
        found += [leak for inner in _decoded(run) for leak in leaks(inner, layers - 1)]
    return found


def stored(folder):
    """The names and contents of all that is under a folder."""
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    assert files
    return b"\n".join(bytes(file) + b"\n" + file.read_bytes() for file in files)
