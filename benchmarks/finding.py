"""How often the ranking finds where a real fix went, with no model.

    python -m benchmarks.finding ISSUES.jsonl TREES [--times TREE]

Each line of ISSUES has `issue` (the report), `file` and `fix` (the one file that the fix changed, and its diff) and
`release`. The code is in TREES/RELEASE, with `==` written as `-`; a missing PyPI release is downloaded with pip.
`benchmarks.finding_cases` makes such lines and trees from any repository's history.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple

from copilot.cancel import CancelToken
from copilot.context.finding.corpus import THOROUGH
from copilot.context.finding.places import places_of
from copilot.context.finding.query import parse_query
from copilot.context.finding.ranking import rank
from copilot.context.head_start import BUDGET, first_head_start
from copilot.context.prompt import Prompt
from copilot.context.survey import Survey
from copilot.workspace.files import Workspace

_TELLING_CHARS = 12  # a shorter line could be there by chance
_TIMED_ISSUES, _FIRST_RUNS = 10, 3


class Result(NamedTuple):
    position: float  # of the fixed file among those that `copilot find` lists
    has_lines: bool
    size: int


def finished(work: Generator):
    while True:
        try:
            next(work)
        except StopIteration as end:
            return end.value


def needed_lines(fix: str) -> list[str]:
    """The lines that a diff removes, and those on either side of each change."""
    needed = []
    for hunk in re.split(r"(?m)^@@.*\n", fix)[1:]:
        lines = [line for line in hunk.split("\n") if line.startswith((" ", "+", "-"))]
        for at, line in enumerate(lines):
            if line[0] != "+" and any(near[0] != " " for near in lines[max(at - 1, 0) : at + 2]):
                needed.append(line[1:].strip())
    return [line for line in needed if len(line) >= _TELLING_CHARS]


def tree_of(release: str, trees: Path) -> Path:
    """Django's source package has its tests and docs. For the others a wheel is taken, which needs no compiler."""
    tree = trees / release.replace("==", "-")
    if tree.exists():
        return tree
    wheel = ["--only-binary", ":all:", "--platform", "manylinux2014_x86_64", "--platform", "manylinux1_x86_64"]
    choices = [[*wheel, "--python-version", version] for version in ("3.10", "3.6")]
    with tempfile.TemporaryDirectory() as scratch:
        for options in [["--no-binary", "django"]] if release.startswith("django==") else choices:
            command = ["uvx", "pip", "download", "-q", "--no-deps", "-d", scratch, *options, release]
            if subprocess.run(command, capture_output=True, check=False).returncode == 0:
                (package,) = Path(scratch).iterdir()
                is_wheel = package.suffix == ".whl"
                shutil.unpack_archive(package, unpacked := Path(scratch, "tree"), "zip" if is_wheel else None)
                return Path(shutil.move(unpacked if is_wheel else next(unpacked.iterdir()), tree))
    sys.exit(f"Cannot download {release}. Put its code in {tree}.")


def measure(case: dict[str, str], tree: Path) -> Result:
    workspace, cancel = Workspace(tree), CancelToken()
    places = places_of(finished(rank(workspace, parse_query(case["issue"]), cancel, THOROUGH)))
    files = list(dict.fromkeys(place.path for place in places))
    shown = finished(first_head_start(Survey(workspace, Prompt(case["issue"]), cancel), BUDGET))
    # The lines must be in the fixed file's own passage.
    passage = shown.partition(f'<file path="{case["file"]}"')[2].partition("\n</file>")[0]
    return Result(
        files.index(case["file"]) + 1 if case["file"] in files else float("inf"),
        bool(passage) and all(line in passage for line in needed_lines(case["fix"])),
        len(shown),
    )


def print_accuracy(cases: list[dict[str, str]], trees: Path) -> None:
    results = defaultdict(list)
    for case in sorted(cases, key=lambda case: case["release"]):
        results[case["release"].partition("==")[0]].append(measure(case, tree_of(case["release"], trees)))
    results["all"] = [result for some in results.values() for result in some]
    print("| project | cases | file is first | in 3 | in 5 | lines shown | median characters |")
    print("| --- " * 7 + "|")
    for project, some in results.items():
        counts = [sum(result.position <= top for result in some) for top in (1, 3, 5)]
        shares = " | ".join(f"{count / len(some):.0%}" for count in [*counts, sum(one.has_lines for one in some)])
        print(f"| {project} | {len(some)} | {shares} | {statistics.median(one.size for one in some):,.0f} |")


def print_times(issues: list[str], tree: Path) -> None:
    """Whole runs of `ask` against a provider that answers at once."""
    from benchmarks.rig import open_rig

    with open_rig(str(Path(sys.executable).with_name("copilot"))) as rig:

        def seconds(prompt: str, root: Path, cache: str) -> float:
            env = rig.env | {"XDG_CACHE_HOME": str(rig.folder(cache))}
            return rig.time([*rig.command("ask"), "--", prompt], root, env)

        empty = rig.folder("empty")
        seconds("hello", empty, "cache")  # starts the host
        base = statistics.median(seconds("hello", empty, "cache") for _ in range(_TIMED_ISSUES))
        first = []
        for issue in issues[:_FIRST_RUNS]:
            shutil.rmtree(rig.folder("cache"))
            first.append(seconds(issue, tree, "cache"))
        usual = [seconds(issue, tree, "cache") for issue in issues[:_TIMED_ISSUES]]
        greeting = [seconds("hello", tree, "cache") for _ in range(_TIMED_ISSUES)]
    print(f"\n| added to `ask` in {tree.name}, over {base * 1000:.0f} ms in an empty folder | median | worst |")
    print("| --- | --- | --- |")
    for label, times in (("usually", usual), ("the first time", first), ("a greeting", greeting)):
        added = [(taken - base) * 1000 for taken in times]
        print(f"| {label} | {statistics.median(added):,.0f} ms | {max(added):,.0f} ms |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("issues", type=Path)
    parser.add_argument("trees", type=Path)
    parser.add_argument("--times", metavar="TREE", type=Path, help="also time `ask` there, with the first ten issues")
    parser.add_argument("--no-accuracy", action="store_true")
    given = parser.parse_args()
    cases = [json.loads(line) for line in given.issues.read_text().splitlines()]
    given.trees.mkdir(parents=True, exist_ok=True)
    if not given.no_accuracy:
        with tempfile.TemporaryDirectory() as cache:
            os.environ["XDG_CACHE_HOME"] = cache
            print_accuracy(cases, given.trees.resolve())
    if given.times:
        print_times([case["issue"] for case in cases], given.times.resolve())


if __name__ == "__main__":
    main()
