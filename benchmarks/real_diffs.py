"""Applies git's diffs between releases of real packages, as they are and with their line numbers spoiled.

python -m benchmarks.real_diffs
"""

import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.process import clean_environment
from benchmarks.tasks.project import original_files
from copilot.encoding import decode
from copilot.masking.masker import Masker
from copilot.patch.diff import unified
from copilot.patch.operations import PatchError
from copilot.patch.parse import parse
from copilot.workspace.changes.editing import Editable

RELEASES = {
    "django": ("4.2", "5.0"),
    "pygments": ("2.15.0", "2.18.0"),
    "sphinx": ("7.0.0", "7.4.0"),
    "setuptools": ("68.0.0", "72.1.0"),
    "pywin32-ctypes": ("0.2.0", "0.2.3"),
}
_HEADER = r"(?m)^@@ -(\d+)(,\d+)? \+(\d+)(,\d+)? @@"
_random = random.Random(0)


def _shifted(patch: str, shift: Callable[[], int]) -> str:
    return re.sub(
        _HEADER, lambda at: f"@@ -{max(int(at[1]) + shift(), 1)}{at[2] or ''} +{at[3]}{at[4] or ''} @@", patch
    )


def _all_shifted(patch: str) -> str:
    shift = _random.choice([-1, 1]) * _random.randint(1, 30)
    return _shifted(patch, lambda: shift)


FORMS: dict[str, Callable[[str], str]] = {
    "as git wrote it": lambda patch: patch,
    "numbers removed": lambda patch: re.sub(_HEADER + ".*", "@@", patch),
    "all numbers off by one amount": _all_shifted,
    "each number off by up to 30": lambda patch: _shifted(patch, lambda: _random.randint(-30, 30)),
}


def diffs() -> Iterator[tuple[str, bytes, bytes, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        for package, versions in RELEASES.items():
            old, new = (original_files(f"{package}=={version}") for version in versions)
            for name in sorted(old.keys() & new.keys()):
                if old[name] != new[name] and b"\0" not in old[name] + new[name]:
                    Path(scratch, "a").write_bytes(old[name])
                    Path(scratch, "b").write_bytes(new[name])
                    command, env = ["git", "diff", "--no-index", "a", "b"], clean_environment(Path(scratch))
                    patch = subprocess.run(command, cwd=scratch, env=env, capture_output=True).stdout
                    yield name, old[name], new[name], decode(patch) or ""


def _changed_lines(old: bytes, new: bytes, patch: str) -> tuple[int, int]:
    """How many lines our diff changes, and how many git's does."""
    sides = (re.findall(r"[^\n]*\n|[^\n]+", data.decode("latin-1")) for data in (old, new))
    ours, gits = unified(*sides), patch.partition("\n@@")[2].split("\n")
    return sum(line.startswith(("+", "-")) for line in ours), sum(line.startswith(("+", "-")) for line in gits)


def main() -> int:
    sizes = []
    counts = {form: Counter[str]() for form in FORMS}
    for name, old, new, patch in diffs():
        sizes.append(_changed_lines(old, new, patch))
        for form, spoil in FORMS.items():
            try:
                (operation,) = parse(spoil(patch))
                editable = Editable(name, old, Masker(enabled=False), as_json=True)
                result = editable.to_bytes(editable.edited(operation.edit, verbatim=operation.verbatim))
                outcome = (
                    "exact" if result == new else "endings" if result.splitlines() == new.splitlines() else "wrong"
                )
            except PatchError as error:
                outcome = "refused"
                if form == "as git wrote it":
                    print(f"refused: {name}: {error}")
            if outcome == "wrong":
                print(f"wrong: {name}, {form}")
            counts[form][outcome] += 1
    print("| diff | byte for byte | right, but keeping the file's line endings | refused | wrong |")
    print("| --- " * 5 + "|")
    for form, count in counts.items():
        print(f"| {form} | {count['exact']:,} | {count['endings']} | {count['refused']:,} | {count['wrong']:,} |")
    ours, gits = map(sum, zip(*sizes, strict=True))
    print(f"Changed lines: {ours:,}, and git's {gits:,}. Larger than git's: {sum(a > b for a, b in sizes)} diffs.")
    return any(count["wrong"] for count in counts.values())


if __name__ == "__main__":
    raise SystemExit(main())
