import os
from itertools import count

import pytest

from hf_wordpair.formats import Report, read_records, write_records
from hf_wordpair.formats.output import OutputFolder

OLD = {"a": "old", "config": "old", "obsolete": "old", "theirs": "theirs"}


class Killed(BaseException):
    pass


def files(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


def replace_until_killed(folder, moves, monkeypatch):
    """Stop before a move, and do no tidying, as a kill would."""
    for name, content in OLD.items():
        (folder / name).write_text(content)
    replace, done = os.replace, count()

    def move(*args):
        if next(done) == moves:
            patch.setattr(OutputFolder, "_undo", lambda _: None)
            raise Killed
        replace(*args)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", move)
        with (
            pytest.raises(Killed),
            OutputFolder(folder).replacing(True, obsolete=["obsolete"], last="config") as staging,
        ):
            for name in ("a", "b", "config"):
                (staging / name).write_text("new")


@pytest.mark.parametrize("moves", range(7))
def test_a_kill_during_a_replacement_leaves_nothing_that_opens_and_is_undone_later(moves, tmp_path, monkeypatch):
    replace_until_killed(tmp_path, moves, monkeypatch)
    assert files(tmp_path) == OLD or "config" not in files(tmp_path)
    with OutputFolder(tmp_path):
        assert files(tmp_path) == OLD
    assert len(list(tmp_path.iterdir())) == len(OLD)


def test_undoing_spares_a_file_that_was_edited_after_the_kill(tmp_path, monkeypatch):
    replace_until_killed(tmp_path, 6, monkeypatch)
    (tmp_path / "b").write_text("edited since")
    with OutputFolder(tmp_path):
        assert files(tmp_path) == OLD | {"b": "edited since"}


def test_a_folder_has_one_writer_at_a_time(tmp_path):
    first = OutputFolder(tmp_path / "new/deep")
    with first, first, pytest.raises(FileExistsError, match="another job is writing"), OutputFolder(first.folder):
        pass
    assert list(tmp_path.iterdir()) == []


def test_brat_replaces_its_own_documents_and_keeps_all_others(save, record, tmp_path):
    folder = tmp_path / "out"
    write_records([record | {"id": name} for name in ("a", "stale", "corrected")], folder, "brat")
    save("out/corrected.ann", "T1\tPerson 0 4\tMara\n")
    save("out/theirs.txt", "Oslo")
    save("out/theirs.ann", "T1\tLoc 0 4\tOslo\n")
    configuration = save("out/annotation.conf", "[entities]\nLoc\n")
    report = Report()
    write_records([record | {"id": name} for name in "ab"], folder, "brat", overwrite=True, report=report)
    assert [each["id"] for each in read_records(folder)] == ["a", "b", "corrected", "theirs"]
    assert configuration.read_text() == "[entities]\nLoc\n"
    assert all(name in str(report) for name in ("corrected.ann", "theirs.ann", "annotation.conf"))
