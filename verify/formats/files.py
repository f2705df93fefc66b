"""Reading and writing whole files."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from verify.errors import InputError

MOST_BYTES = 250_000_000
"""In a model file: some eight million rows."""


def read_text(path: str | os.PathLike[str]) -> str:
    if os.path.getsize(path) > MOST_BYTES:
        raise InputError(f"{path}: a model file is limited to {MOST_BYTES // 10**6} MB.")
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f'{path}, line {line}: this is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8").') from None


def replace_file(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write a file, and any folder it needs, so that it is either as it was or complete."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    if os.path.exists(path) and not os.path.isfile(path):
        # A device or a pipe is written to, never replaced.
        Path(path).write_bytes(data)
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".verify-{os.urandom(6).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(draft, "xb") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
