"""Running git safely."""

import os

import pytest

from copilot.workspace.git.repository import Repository

COMMANDS = [("status",), ("diff", "HEAD"), ("log", "-p"), ("show",), ("blame", "a"), ("hash-object", "a")]


@pytest.fixture
def repository(project):
    project.git("init")
    project.write({"a": "one\n", "b": "same\n"})
    project.git("add", ".")
    project.git("commit", "-m", "first")
    project.write({"a": "two\n"})
    return Repository(project.root, project.root)


@pytest.mark.parametrize("driver", ["trap", "a=b"])
def test_no_command_runs_what_the_repository_configures(project, repository, driver):
    project.write({".gitattributes": f"* filter={driver} diff={driver}\n"})
    for key in (
        "filter.*.clean",
        "filter.*.process",
        "diff.*.textconv",
        "diff.*.command",
        "diff.external",
        "core.fsmonitor",
    ):
        project.git("config", key.replace("*", driver), f"touch '{project.root}/ran'; cat")
    project.git("config", f"filter.{driver}.required", "true")
    assert [repository.run(*command).failure for command in COMMANDS] == [None] * len(COMMANDS)
    assert not (project.root / "ran").exists()


def test_no_command_writes_the_index(project, repository):
    os.utime(project.root / "b", (1, 1))
    before = (project.root / ".git/index").read_bytes()
    for command in COMMANDS:
        repository.run(*command)
    assert (project.root / ".git/index").read_bytes() == before


def test_a_partial_clone_fetches_nothing(project, repository):
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "--filter=blob:none", "--no-checkout", f"file://{project.root}", "../clone")
    assert Repository(project.root.parent / "clone", project.root).run("show", "HEAD:a").failure


def test_the_repository_cannot_move_its_working_tree(project, repository):
    project.write({"../outside/a": "canary\n"})
    project.git("config", "core.worktree", str(project.root.parent / "outside"))
    assert b"+two" in repository.run("diff").output


def test_a_failure_is_apart_from_the_output(repository):
    result = repository.run("show", "HEAD:missing")
    assert result.output == b""
    assert "missing" in result.failure


def test_large_input_and_output_do_not_block_each_other(repository):
    names = (b"0" * 40 + b"\n") * 4000
    assert repository.run("cat-file", "--batch-check", stdin=names).output.count(b"missing") == 4000


def test_output_is_cut_at_its_limit(repository):
    result = repository.run("cat-file", "--batch", stdin=b"HEAD:a\n" * 20_000, limit=100)
    assert (len(result.output), result.is_cut, result.failure) == (100, True, None)


def test_a_command_that_waits_is_stopped(project, repository):
    os.mkfifo(project.root / "pipe")
    assert "took more than" in repository.run("hash-object", "pipe", seconds=0.1).failure
