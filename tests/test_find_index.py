"""The index is only a cache: whatever happens to it, the results are those of the files on disk."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from copilot.cancel import CancelToken
from copilot.context.finding import corpus, index
from copilot.context.finding.query import parse_query
from copilot.context.finding.ranking import rank
from copilot.errors import Interrupted
from copilot.events import Notice, Waiting
from copilot.folders import cache_dir
from copilot.masking.masker import Masker
from copilot.workspace.files import Workspace
from tests.test_find import TOKEN, finished, found, numbered_functions, paths


@pytest.fixture(autouse=True)
def stored(project, monkeypatch):
    """A project that is large enough to be stored, whose files count as settled at once."""
    monkeypatch.setattr(index, "_SETTLING_NANOSECONDS", -(10**10))
    project.write({f"part_{n}.py": numbered_functions(150) for n in range(6)} | {"pay.py": "def refund(): pass\n"})


def index_files():
    return sorted((cache_dir() / "index").iterdir())


def files_indexed_by(monkeypatch, action):
    read, add_file = [], corpus.add_file
    monkeypatch.setattr(corpus, "add_file", lambda part, path, *rest: (read.append(path), add_file(part, path, *rest)))
    action()
    return read


def test_a_stored_index_gives_the_same_results(project):
    assert found(project, "step 7 of the refund") == found(project, "step 7 of the refund")


def test_only_changed_files_are_read_again(project, monkeypatch):
    found(project, "refund")
    project.write({"pay.py": "def repay(): pass\n"})
    assert files_indexed_by(monkeypatch, lambda: found(project, "refund")) == ["pay.py"]


def test_a_file_that_has_only_just_changed_is_not_trusted(project, monkeypatch):
    monkeypatch.setattr(index, "_SETTLING_NANOSECONDS", 10**12)
    found(project, "refund")
    assert "pay.py" in files_indexed_by(monkeypatch, lambda: found(project, "refund"))


def test_an_edit_that_keeps_size_and_time_is_seen(project):
    found(project, "refund")
    before = (project.root / "pay.py").stat()
    project.write({"pay.py": "def rebate(): pass\n"})
    os.utime(project.root / "pay.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert paths(project, "rebate") == ["pay.py"]


@pytest.mark.parametrize("change", ["delete", "hide"])
def test_a_file_that_has_gone_is_not_found(project, change):
    found(project, "refund")
    if change == "delete":
        (project.root / "pay.py").unlink()
    else:
        project.write({".copilotignore": "pay.py\n"})
    assert paths(project, "refund") == []


def test_many_edits_leave_the_results_of_a_new_index(project):
    for count in range(1, 9):
        project.write({f"part_{count % 3}.py": numbered_functions(150 + count) + "def refund_all(): pass\n" * count})
        kept = found(project, "refund step")
    index_files()[0].unlink()
    assert found(project, "refund step") == kept


def test_many_edits_do_not_make_it_grow(project):
    found(project, "refund")
    size = index_files()[0].stat().st_size
    for count in range(20):
        project.write({"part_0.py": numbered_functions(150) + "\n" * count})
        found(project, "refund")
    assert index_files()[0].stat().st_size < size * 1.3


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:500], lambda data: data[:-99] + b"\xff" * 99])
def test_damage_changes_nothing(project, damage):
    before = found(project, "step 7 of the refund")
    (file,) = index_files()
    file.write_bytes(damage(file.read_bytes()))
    assert found(project, "step 7 of the refund") == before


def test_it_works_where_nothing_can_be_stored(project, tmp_path):
    (tmp_path / "cache").write_text("not a folder")
    assert paths(project, "refund") == ["pay.py"]


def test_runs_at_once_agree(project):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: paths(project, "refund"), range(8))) == [["pay.py"]] * 8


def test_it_is_private(project):
    found(project, "refund")
    assert [path.stat().st_mode & 0o777 for path in (cache_dir() / "index", *index_files())] == [0o700, 0o600]


def test_it_holds_no_text(project):
    found(project, "refund")
    assert b"refund" not in index_files()[0].read_bytes()


def test_an_index_made_without_masking_is_not_used_with_it(project, monkeypatch):
    found(project, "refund", masker=Masker(enabled=False))
    assert "pay.py" in files_indexed_by(monkeypatch, lambda: found(project, "refund"))


def test_secrets_that_are_only_indexed_are_not_counted_as_masked(project):
    project.write({"keys.py": f'value = "{TOKEN}"\n'})
    found(project, "refund", masker=(masker := Masker()))
    assert masker.take_count() == 0


def test_the_oldest_go_when_the_cache_is_full(project, monkeypatch):
    old = cache_dir() / "index/old"
    old.parent.mkdir(parents=True)
    old.write_bytes(bytes(1_000_000))
    os.utime(old, (0, 0))
    monkeypatch.setattr(index, "MAX_CACHE_BYTES", 1_000_000)
    found(project, "refund")
    assert [file.name.partition("-")[2] for file in index_files()] == ["source"]


def test_slow_indexing_shows_progress(project):
    project.write({f"big_{n}.py": ("x" * 99 + "\n") * 9000 for n in range(5)})
    found(project, "refund", events=(events := []))
    assert {type(event) for event in events} == {Notice, Waiting}


def test_indexing_stops_when_cancelled(project, monkeypatch):
    monkeypatch.setattr(corpus, "_SLOW_BYTES", 0)
    work = rank(Workspace(project.root), parse_query("refund"), cancel := CancelToken())
    next(work)
    cancel.cancel()
    with pytest.raises(Interrupted):
        finished(work)
