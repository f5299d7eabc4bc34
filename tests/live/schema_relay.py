"""Stands between the binary and a large provider, and passes on every call but those for its schemas.

Building and parsing the schemas of thousands of types is most of the cost of every command. The relay keeps the
provider's own answer in a file, and gives the binary only the types that are named in $STAGE_TYPES.

Usage, as a plugin: schema_relay.py PROVIDER CACHE_FOLDER
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Container
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

# For each call, the fields of its answer that are maps from a type's name (tfplugin5.proto).
SCHEMA_MAPS = {"GetSchema": {2, 3, 8, 9, 11}, "GetResourceIdentitySchemas": {1}}
NO_SIZE_LIMIT = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]


def varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def trimmed(message: bytes, maps: Container[int], types: Container[str]) -> bytes:
    """Every field of these messages has a length, and a map's entry starts with its key."""
    kept, start = [], 0
    while start < len(message):
        tag, at = varint(message, start)
        size, body = varint(message, at)
        wanted = True
        if tag >> 3 in maps:
            length, key = varint(message, body + 1)
            wanted = message[key : key + length].decode() in types
        if wanted:
            kept.append(message[start : body + size])
        start = body + size
    return b"".join(kept)


class Relay(grpc.GenericRpcHandler):
    def __init__(self, program: Path, cache: Path) -> None:
        self.program, self.cache = program, cache
        self.provider: subprocess.Popen[str] | None = None
        self.finished = threading.Event()
        self._starting = threading.Lock()

    def service(self, call):
        if call.method.startswith("/tfplugin5."):
            return grpc.unary_unary_rpc_method_handler(lambda request, _: self.answer(call.method, request))
        if call.method.endswith("/Shutdown"):
            return grpc.unary_unary_rpc_method_handler(lambda *_: self.finished.set() or b"")
        return None

    def answer(self, method: str, request: bytes) -> bytes:
        name = method.rpartition("/")[2]
        if name not in SCHEMA_MAPS:
            return self.forward(method, request)
        file = self.cache / f"{self.program.name}.{name}"
        if not file.exists():
            draft = self.cache / str(os.getpid())
            draft.write_bytes(self.forward(method, request))
            draft.replace(file)
        return trimmed(file.read_bytes(), SCHEMA_MAPS[name], set(os.environ["STAGE_TYPES"].split()))

    def forward(self, method: str, request: bytes) -> bytes:
        with self._starting:
            if self.provider is None:
                self.provider = subprocess.Popen([self.program], stdout=subprocess.PIPE, text=True)
                address = self.provider.stdout.readline().split("|")[3]
                self.channel = grpc.insecure_channel(f"unix:{address}", NO_SIZE_LIMIT)
        return self.channel.unary_unary(method)(request)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # as any plugin: the binary decides when it stops
    relay = Relay(Path(sys.argv[1]), Path(sys.argv[2]))
    with tempfile.TemporaryDirectory() as sockets:
        os.environ["PLUGIN_UNIX_SOCKET_DIR"] = sockets
        server = grpc.server(ThreadPoolExecutor(32), [relay], options=NO_SIZE_LIMIT)
        server.add_insecure_port(f"unix:{sockets}/relay")
        server.start()
        print(f"1|5|unix|{sockets}/relay|grpc|", flush=True)
        relay.finished.wait()
        if relay.provider:
            relay.provider.kill()
            relay.provider.wait()
        server.stop(grace=0.05).wait()


if __name__ == "__main__":
    main()
