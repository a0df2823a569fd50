"""Makes cases for `benchmarks.finding` from a repository's history.

    python -m benchmarks.finding_cases REPOSITORY NAME TREES [--back 1000] [--most 60] >> cases.jsonl

The tree is the repository as it was `--back` commits ago, written to TREES/NAME. A case is a later commit that changed
one source file (tests aside) in at most three places, all of which that tree still has. Its message is the question.
"""

import argparse
import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

_SOURCE = re.compile(r"\.(py|js|mjs|jsx|ts|tsx|go|rs|java|c|h|cc|cpp|rb|php|cs|kt)$")
_NOT_PRODUCT = re.compile(r"(?i)test|spec\b|example|bench|(^|/)(docs?|scripts)/")
_NOT_A_CHANGE_OF_BEHAVIOUR = re.compile(
    r"(?i)^(chore|docs?|style|build|ci|revert|release)\b|typo|bump|lint|javadoc|comment"
)
_TRAILER = re.compile(r"(?im)^[\w-]+-(by|id): .*$|https?://\S+")
_MIN_WORDS, _MAX_HUNKS = 10, 3


def _git(repository: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", repository, *arguments], check=True, capture_output=True).stdout


def _commits(repository: Path, base: str) -> Iterator[tuple[str, str, list[str]]]:
    """The id, message and changed files of each commit after `base`, oldest first."""
    log = _git(
        repository,
        "log",
        "--reverse",
        "--no-merges",
        "--no-renames",
        "--name-only",
        "--format=%x00%H%x01%B%x01",
        f"{base}..",
    )
    for entry in log.decode(errors="replace").split("\0")[1:]:
        commit, message, names = entry.split("\1")
        yield commit, _TRAILER.sub("", message).strip(), names.split()


def _applies(diff: str, file: Path) -> bool:
    hunks = re.split(r"(?m)^@@.*\n", diff)[1:]
    if not (file.is_file() and 0 < len(hunks) <= _MAX_HUNKS):
        return False
    text = file.read_text(errors="replace")
    before = ("".join(line[1:] for line in hunk.splitlines(True) if line[0] in " -") for hunk in hunks)
    return all(part in text for part in before)


def cases(repository: Path, base: str, tree: Path) -> Iterator[dict[str, str]]:
    for commit, message, names in _commits(repository, base):
        changed = [name for name in names if _SOURCE.search(name) and not _NOT_PRODUCT.search(name)]
        title = message.partition("\n")[0]
        if len(changed) != 1 or len(message.split()) < _MIN_WORDS or _NOT_A_CHANGE_OF_BEHAVIOUR.search(title):
            continue
        diff = _git(repository, "show", "--format=", commit, "--", changed[0]).decode(errors="replace")
        if _applies(diff, tree / changed[0]):
            yield {"id": commit[:12], "release": tree.name, "file": changed[0], "issue": message, "fix": diff}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("name")
    parser.add_argument("trees", type=Path)
    parser.add_argument("--head", default="HEAD", help="the commit to count back from")
    parser.add_argument("--back", type=int, default=1000)
    parser.add_argument("--most", type=int, default=60)
    given = parser.parse_args()
    listed = _git(given.repository, "rev-list", "--first-parent", f"-{given.back}", given.head)
    base, tree = listed.split()[-1].decode(), given.trees / given.name
    tree.mkdir(parents=True)
    subprocess.run(["tar", "-xC", tree], input=_git(given.repository, "archive", base), check=True)
    for _, case in zip(range(given.most), cases(given.repository, base, tree), strict=False):
        print(json.dumps(case))


if __name__ == "__main__":
    main()
