"""Writing a file so that a crash or a full disk leaves the old content whole."""

import os
import shutil
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content`, keeping its permissions and any symlink to it."""
    path = path.resolve()
    # The leading dot keeps a file orphaned by a kill from being read as a record.
    draft = path.with_name(f".kbgen-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
