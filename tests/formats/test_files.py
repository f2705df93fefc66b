import os
import pickle

import pytest

from verify.errors import InputError
from verify.formats import files
from verify.formats.source import ModelSource


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "out.json"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"out\.json"):
        files.replace_file(path, "new")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_replaced_file_keeps_its_permissions_and_the_links_to_it(tmp_path):
    path, link = tmp_path / "new folder" / "out", tmp_path / "link"
    files.replace_file(path, "old")
    path.chmod(0o600)
    link.symlink_to(path)
    files.replace_file(link, "né")
    assert (link.is_symlink(), path.read_bytes(), path.stat().st_mode & 0o777) == (True, "né".encode(), 0o600)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.csv", "wb") as stream:
        stream.truncate(files.MOST_BYTES + 1)
    with pytest.raises(InputError, match="250 MB"):
        files.read_text(tmp_path / "huge.csv")


def test_a_source_can_be_sent_to_a_worker_and_typed_again():
    source = ModelSource("m.csv", gamma="1", terminal=("a", "b"), rounding=3)
    assert {pickle.loads(pickle.dumps(source))} == {source}
    assert " ".join(source.arguments()) == "m.csv --gamma 1 --terminal a --terminal b --round 3"
