"""Reading git objects by id.

Every read goes through a scratch repository that borrows the objects of the cache, a checkout or
a package. It has no configuration, attributes, replace refs or remotes of theirs, so none of those
can change an answer, and asking for an absent object never starts a fetch.
"""

import hashlib
import os
import re
import secrets
import subprocess
import tempfile
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple

from kbgen import limits
from kbgen.evidence.blob_text import BlobText
from kbgen.evidence.git import process
from kbgen.evidence.git.batch import Batch
from kbgen.evidence.git.readers import Readers
from kbgen.evidence.unavailable import NeedsFetch, UnavailableError

# What a store keeps in memory: enough for the files of one batch of records.
_KEPT_BYTES = 48 * limits.MIB
_KEPT_TREES = 2048
_KEPT_FOLDERS = 8192
_DEEPEST_PATH = 200
"""`lookup` recurses once for each folder, and must stay within Python's limit."""
_MOST_ASKED_SINGLY = 200
"""For more objects than this, starting one git to check them all is quicker."""
_HEADER_FIELDS = 3
"""For an object that it has, `git cat-file` answers with its id, kind and size."""


class TooLargeError(UnavailableError):
    """An object is past the limit on a blob's size."""


class TreeEntry(NamedTuple):
    mode: bytes
    oid: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith(b"100")

    @property
    def is_tree(self) -> bool:
        return self.mode.lstrip(b"0") == b"40000"

    @property
    def is_submodule(self) -> bool:
        return self.mode == b"160000"

    @property
    def what(self) -> str:
        if self.is_file:
            return "a file"
        if self.is_tree:
            return "a folder"
        if self.mode == b"120000":
            return "a symbolic link"
        return "a submodule"


class Peeled(NamedTuple):
    """A commit, reached through any tag objects. git calls following those "peeling"."""

    commit: str
    tree: str
    time: int
    tagged: int | None
    """The tagger's time, when the id was that of an annotated tag."""


class Store:
    def __init__(self, object_format: str = "sha1", readers: Readers | None = None) -> None:
        self.object_format = object_format
        self._scratch = tempfile.TemporaryDirectory(prefix="kbgen-")
        self.path = Path(self._scratch.name)
        process.make_bare(self.path, object_format)
        self.empty_tree = hashlib.new(object_format, b"tree 0\0").hexdigest()
        self.empty_blob = hashlib.new(object_format, b"blob 0\0").hexdigest()
        self._entry = re.compile(rb"(\d+) ([^\0]+)\0(.{%d})" % (len(self.empty_tree) // 2), re.S)
        self._readers = readers or Readers()
        self._texts: OrderedDict[str, BlobText] = OrderedDict()
        self._text_bytes = 0
        self._present: set[str] = set()
        self._asked: set[str] = set()
        self._missing_upstream: set[str] = set()
        self.tree = lru_cache(_KEPT_TREES)(self._read_tree)
        self._folder = lru_cache(_KEPT_FOLDERS)(self.lookup)
        self.peel = lru_cache(None)(self._peel)

        self.fetch: Callable[[set[str]], set[str]] | None = None
        """Brings absent blobs, where there is an upstream to ask, and returns those it lacks."""
        self.why_no_blob = UnavailableError("the file's content is not at hand")
        """Why an absent blob can't be had."""
        self.why_no_tree: UnavailableError | None = None
        """Why a tree may be absent though nothing is damaged."""
        self.batch: Batch | None = None
        """While the jobs of `batching.run_batched` run, what they wait for."""
        self.damaged = False

    def borrow(self, objects: Path) -> None:
        """Read the objects in this folder too."""
        quoted = "".join(f"\\{byte:03o}" for byte in os.fsencode(objects))
        with (self.path / "objects" / "info" / "alternates").open("a") as alternates:
            alternates.write(f'"{quoted}"\n')
        self._stop_readers()

    def borrow_from(self, other: "Store") -> None:
        self.borrow(other.path / "objects")

    def close(self) -> None:
        self._stop_readers()
        self._scratch.cleanup()

    def kind(self, oid: str) -> str | None:
        """`commit`, `tree`, `blob` or `tag`; None if the object is absent."""
        _, answer = self._ask("--batch-check", oid)
        if len(answer) != _HEADER_FIELDS:
            return None
        return answer[1].decode()

    def read(self, oid: str) -> tuple[str, bytes] | None:
        """An object's kind and content, which is checked against its id; None if it is absent."""
        reader, answer = self._ask("--batch", oid)
        if len(answer) != _HEADER_FIELDS:
            return None
        size = int(answer[2])
        if size > limits.BLOB_BYTES:
            self._stop_readers()
            raise TooLargeError(f"the file is larger than {limits.BLOB_BYTES // limits.MIB} MiB")
        assert reader.stdout
        return answer[1].decode(), self._content(reader.stdout, oid, answer[1], size)

    def read_all(self, blobs: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        """Each of these blobs that is within the size limit, keeping none in memory."""
        with tempfile.TemporaryFile() as feed:
            feed.write("".join(f"{oid}\n" for oid in blobs).encode())
            feed.seek(0)
            command = ("cat-file", "--batch", "--buffer")
            with process.started(self.path, command, feed, stderr=subprocess.DEVNULL) as reader:
                assert reader.stdout
                for oid in blobs:
                    answer = reader.stdout.readline().split()
                    if len(answer) != _HEADER_FIELDS:
                        raise self.damage()
                    size = int(answer[2])
                    if size <= limits.BLOB_BYTES:
                        yield oid, self._content(reader.stdout, oid, answer[1], size)
                    else:
                        _skip(reader.stdout, size + len("\n"))

    def compare(self, old: str, new: str, *flags: str) -> bytes:
        """What `git diff-tree` prints for two trees. One process serves every pair."""
        # git echoes a line that names no object, which marks the end of its answer.
        header, end = f"{old} {new}\n".encode(), f"={secrets.token_hex(8)}\n".encode()
        reader = self._send(("diff-tree", "--stdin", "-r", *flags), header + end)
        assert reader.stdout
        answer = bytearray()
        while not answer.endswith(end):
            more = os.read(reader.stdout.fileno(), limits.MIB)
            if not more:
                raise self.damage()
            answer += more
        if not answer.startswith(header):
            raise self.why_no_tree or self.damage()
        return bytes(answer[len(header) : -len(end)])

    def tree_of(self, blob: str) -> str:
        """A scratch tree whose only file is `blob`, for `compare`."""
        reader = self._send(
            ("mktree", "--batch", "--missing"), f"100644 blob {blob}\tf\n\n".encode()
        )
        assert reader.stdout
        tree = reader.stdout.readline().strip()
        if not tree:
            raise self.damage()
        return tree.decode()

    def text(self, oid: str) -> BlobText:
        if text := self._texts.get(oid):
            self._texts.move_to_end(oid)
            return text
        if self.batch and self.batch.awaited({oid}):
            raise NeedsFetch
        found = self.read(oid)
        if not found:
            self._present.discard(oid)
            self.require([oid])
            found = self.read(oid)
        if not found:
            raise self.damage()
        text = self._texts[oid] = BlobText(oid, found[1])
        self._present.add(oid)
        self._text_bytes += len(text.data)
        while self._text_bytes > _KEPT_BYTES:
            _, oldest = self._texts.popitem(last=False)
            self._text_bytes -= len(oldest.data)
        return text

    def require(self, blobs: Iterable[str]) -> None:
        """Have all of `blobs` at hand, or raise."""
        absent = self.lacking(blobs)
        if not absent:
            return
        if not self.fetch:
            raise self.why_no_blob
        if absent & self._missing_upstream:
            raise UnavailableError("the upstream lacks the content of a file that it lists")
        if absent & self._asked:
            raise self.damage()
        if self.batch:
            self.batch.wait_for_blobs(absent)
        self.bring(absent)
        self.require(absent)

    def lacking(self, blobs: Iterable[str]) -> set[str]:
        """Those of `blobs` that are not at hand now."""
        unknown = set(blobs) - self._present
        absent = self.batch.awaited(unknown) if self.batch else set()
        asked = unknown - absent
        if len(asked) > _MOST_ASKED_SINGLY:
            flags = ("--batch-check=%(objectname)", "--buffer")
            listing = process.run(self.path, "cat-file", *flags, stdin="\n".join(asked).encode())
            absent |= asked - set(listing.out.decode().splitlines())
        else:
            absent |= {oid for oid in asked if not self.kind(oid)}
        self._present |= unknown - absent
        return absent

    def bring(self, blobs: set[str]) -> None:
        """Fetch `blobs` at once. After one failure, no more is asked of the upstream."""
        if self.fetch and blobs:
            self._asked |= blobs
            try:
                self._missing_upstream |= self.fetch(blobs)
            except UnavailableError as fault:
                self.fetch, self.why_no_blob = None, fault

    def lookup(self, tree: str, path: str) -> TreeEntry | None:
        """What stands at `path`, which is taken literally."""
        if not path:
            return TreeEntry(b"40000", tree)
        folder, slash, name = path.rpartition("/")
        if path.count("/") > _DEEPEST_PATH or (slash and not folder):
            return None
        parent = self._folder(tree, folder)
        return parent and self.child(parent, name)

    def child(self, folder: TreeEntry, name: str) -> TreeEntry | None:
        if not folder.is_tree:
            return None
        found = self.tree(folder.oid).get(name.encode(errors="surrogateescape"))
        if not found:
            return None
        mode, _, raw_id = found
        return TreeEntry(mode, raw_id.hex())

    def damage(self) -> UnavailableError:
        """Note that the objects are damaged, and return the error to raise."""
        self.damaged = True
        self._stop_readers()
        return UnavailableError(
            "the local copy of the repository is damaged or incomplete",
            "an online run replaces a damaged cache; a checkout needs `git fetch` or `git fsck`",
        )

    def _read_tree(self, oid: str) -> dict[bytes, tuple[bytes, bytes, bytes]]:
        found = self.read(oid)
        if not found or found[0] != "tree":
            raise self.why_no_tree or self.damage()
        return {entry[1]: entry for entry in self._entry.findall(found[1])}

    def _peel(self, oid: str) -> Peeled | None:
        """The commit that a present object is, or is a tag of; None for a tree or a blob."""
        tagged = None
        while found := self.read(oid):
            kind, data = found
            if kind not in ("commit", "tag"):
                return None
            header = data.partition(b"\n\n")[0]
            stamp = re.search(rb"^(?:committer|tagger) .*> (\d{1,11}) ", header, re.M)
            target = re.match(rb"(?:tree|object) ([0-9a-f]+)\n", header)
            if not target:
                break
            if kind == "commit":
                return Peeled(oid, target[1].decode(), int(stamp[1]) if stamp else 0, tagged)
            if re.search(rb"^type (blob|tree)$", header, re.M):
                return None
            if tagged is None and stamp:
                tagged = int(stamp[1])
            oid = target[1].decode()
        raise self.damage()

    def _ask(self, mode: str, oid: str) -> tuple["subprocess.Popen[bytes]", list[bytes]]:
        if len(oid) != len(self.empty_tree) or not oid.isalnum():
            raise UnavailableError(f"the id is not of this repository's kind, {self.object_format}")
        reader = self._send(("cat-file", mode), oid.encode() + b"\n")
        assert reader.stdout
        answer = reader.stdout.readline().split()
        if not answer or answer[0] != oid.encode():
            raise self.damage()
        return reader, answer

    def _content(self, pipe: IO[bytes], oid: str, kind: bytes, size: int) -> bytes:
        data = pipe.read(size)
        pipe.read(1)
        digest = hashlib.new(self.object_format, b"%s %d\0" % (kind, size))
        digest.update(data)
        if digest.hexdigest() != oid:
            raise self.damage()
        return data

    def _send(self, command: Sequence[str], request: bytes) -> "subprocess.Popen[bytes]":
        """Write to the running git that serves `command`, which is started on first use."""
        reader = self._readers.get(self.path, command)
        assert reader.stdin
        try:
            reader.stdin.write(request)
            reader.stdin.flush()
        except OSError:
            raise self.damage() from None
        return reader

    def _stop_readers(self) -> None:
        self._readers.stop(self.path)


def _skip(pipe: IO[bytes], size: int) -> None:
    """Read past `size` bytes without holding them in memory."""
    for done in range(0, size, limits.MIB):
        pipe.read(min(limits.MIB, size - done))
