"""The evidence archive: a plain git pack of the objects that prove receipts."""

import contextlib
import shutil
import struct
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from kbgen import limits
from kbgen.errors import KbgenError
from kbgen.evidence.git import process
from kbgen.evidence.git.store import Store, TreeEntry
from kbgen.evidence.unavailable import UnavailableError

_REMAKE = "`kbgen archive --out FILE --force` writes one"
_INDEXING_BYTES = 2048 * limits.MIB
"""An archive may come from a stranger, and a small pack can unfold into a huge object."""


def proof_of(store: Store, commit: str, path: str) -> dict[str, str]:
    """The commit, the trees on `path` and what stands there: the path of each, by id."""
    peeled = store.peel(commit)
    assert peeled
    entry: TreeEntry | None = TreeEntry(b"40000", peeled.tree)
    objects = {commit: "", peeled.commit: "", peeled.tree: ""}
    names = path.split("/") if path else []
    for depth, name in enumerate(names, 1):
        entry = entry and store.child(entry, name)
        if entry:
            objects[entry.oid] = "/".join(names[:depth])
    return objects


def make_pack(stores: Iterable[Store], objects: Mapping[str, str]) -> bytes:
    """A pack of `objects`. Their paths help git to store versions of a file as differences."""
    first, *others = stores
    for other in others:
        first.borrow_from(other)
    feed = "".join(f"{oid} {path!a}\n" for oid, path in sorted(objects.items())).encode()
    flags = ("--stdout", "-q", "--threads=1", "--no-reuse-object", "--delta-base-offset")
    return process.read(first.path, "pack-objects", *flags, "--compression=9", stdin=feed)


class Archive:
    """A pack, indexed afresh: git names each object by hashing it, and trusts no stated id."""

    def __init__(self, file: Path) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="kbgen-")
        repository = Path(self._scratch.name)
        self.objects = repository / "objects"
        pack = self.objects / "pack" / "pack-archive.pack"
        complaints = []
        try:
            with file.open("rb") as stream:
                if stream.read(8) != b"PACK" + struct.pack(">I", 2):
                    raise KbgenError(f"{file} is not an evidence archive", _REMAKE)
            # A pack doesn't say which hash it uses, but its checksum fits only one.
            for self.object_format in ("sha1", "sha256"):
                process.make_bare(repository, self.object_format)
                if not pack.exists():
                    shutil.copyfile(file, pack)
                done = process.run(repository, "index-pack", str(pack), memory=_INDEXING_BYTES)
                if not done.code:
                    return
                complaints.append(done.complaint)
            raise KbgenError(f"the archive {file} is damaged: {complaints[0]}", _REMAKE)
        except (KbgenError, OSError, UnavailableError):
            self.close()
            raise

    def close(self) -> None:
        self._scratch.cleanup()


def objects_in(file: Path) -> set[str]:
    with contextlib.closing(Archive(file)) as archive:
        listing = ("cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
        return set(process.read(archive.objects.parent, *listing).decode().split())
