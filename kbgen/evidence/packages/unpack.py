"""A source archive as a git tree. No name or link in it ever reaches the file system."""

import contextlib
import gzip
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Protocol

from kbgen import limits
from kbgen.evidence.git import process
from kbgen.evidence.unavailable import UnavailableError

_LONGEST_HEADER = limits.MIB

Member = tuple[str, int, IO[bytes] | None]


class Layout(Protocol):
    """A registry's rules for which of an archive's files are the repository's, and where."""

    def keeps(self, path: str, start: bytes) -> bool:
        """Asked once for each file, with its first MiB."""

    def arrange(self, files: dict[str, int]) -> dict[str, int]:
        """The kept files under their paths in the repository."""


def import_archive(archive: Path, is_zip: bool, layout: Layout, git_dir: Path) -> str:
    """Write the archive's regular files into the repository, and return their tree."""
    try:
        with process.started(
            git_dir, ["fast-import", "--quiet", "--done", "--depth=0"]
        ) as importer:
            assert importer.stdin
            with contextlib.suppress(BrokenPipeError):
                _stream(_zip(archive) if is_zip else _tar(archive), layout, importer.stdin)
            _, complaint = importer.communicate()
    except (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UnavailableError(f"the source archive can't be unpacked ({error})") from None
    except (RuntimeError, ValueError) as error:
        raise UnavailableError(f"the source archive can't be read ({error})") from None
    if importer.returncode:
        why = process.Done(importer.returncode, b"", complaint.decode(errors="replace")).complaint
        raise UnavailableError.quoting("the source archive can't be stored", why)
    return process.read(git_dir, "rev-parse", "refs/heads/package^{tree}").decode().strip()


def _stream(members: Iterator[Member], layout: Layout, feed: IO[bytes]) -> None:
    marks: dict[str, int] = {}
    tops = set()
    unpacked = 0
    for number, (name, size, content) in enumerate(members, 1):
        unpacked += size
        if number > limits.PACKAGE_FILES:
            raise _past(f"{limits.PACKAGE_FILES:,} files")
        if unpacked > limits.PACKAGE_UNPACKED_BYTES:
            raise _past(f"{limits.PACKAGE_UNPACKED_BYTES // limits.MIB:,} MiB unpacked")
        top, _, path = name.removeprefix("./").partition("/")
        if content is None or _is_odd(f"{top}/{path}"):
            continue
        if size > limits.BLOB_BYTES or len(path) > limits.URL_CHARS:
            continue
        start = content.read(limits.MIB)
        if not layout.keeps(path, start):
            continue
        tops.add(top)
        marks[path] = number
        feed.write(b"blob\nmark :%d\ndata %d\n%s" % (number, size, start))
        shutil.copyfileobj(content, feed)
    if len(tops) != 1:
        raise UnavailableError("the source archive's files are not in one top folder")
    marks = {path: number for path, number in layout.arrange(marks).items() if not _is_odd(path)}
    feed.write(b"commit refs/heads/package\ncommitter kbgen <> 0 +0000\ndata 0\n")
    for path, number in marks.items():
        quoted = "".join(f"\\{byte:03o}" for byte in path.encode(errors="surrogateescape"))
        feed.write(f'M 100644 :{number} "{quoted}"\n'.encode())
    feed.write(b"done\n")


def _is_odd(path: str) -> bool:
    return "\0" in path or not {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/"))


class _CappedHeader(tarfile.TarInfo):
    """tarfile reads a long name or an extended header into memory, whatever size it claims."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> "_CappedHeader":
        header = super().frombuf(buf, encoding, errors)
        if not header.isreg() and header.size > _LONGEST_HEADER:
            raise _past("1 MiB in a header")
        return header


def _tar(archive: Path) -> Iterator[Member]:
    # Through gzip rather than tarfile's own stream, which takes a cut-off file for a whole one.
    with (
        gzip.open(archive) as stream,
        tarfile.open(fileobj=stream, mode="r|", tarinfo=_CappedHeader) as tar,
    ):
        while member := tar.next():
            tar.members.clear()  # type: ignore[attr-defined]
            headers = len(member.name) + sum(map(len, member.pax_headers.values()))
            content = tar.extractfile(member) if member.isreg() else None
            yield member.name, member.size + (0 if content else headers), content


def _zip(archive: Path) -> Iterator[Member]:
    with zipfile.ZipFile(archive) as zipped:
        for member in zipped.infolist():
            regular = not member.is_dir() and not stat.S_ISLNK(member.external_attr >> 16)
            with zipped.open(member) as content:
                yield member.filename, member.file_size, content if regular else None


def _past(limit: str) -> UnavailableError:
    return UnavailableError(f"the source archive is past the limit of {limit}")
