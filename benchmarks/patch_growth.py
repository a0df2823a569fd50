"""The CPU time of hard edits, with their diff and syntax check, at one size and at ten times that.

python -m benchmarks.patch_growth
"""

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from copilot.cancel import CancelToken
from copilot.errors import Refusal
from copilot.tools.apply_patch import REPLACING_TOOL
from copilot.tools.tool import Context
from copilot.workspace.files import Workspace

Case = tuple[dict[str, bytes], dict[str, Any]]  # the files, and the call's arguments
SIZE = 2_000
RENAME = {"old_text": "log.debug", "new_text": "logger.debug", "replace_all": True}


def _methods(count: int) -> str:
    return "class Big:\n" + "".join(f"    def m{n}(self):\n        log.debug({n}, 'it’s')\n" for n in range(count))


def _renaming(name: str, text: str, codec: str = "utf-8") -> Case:
    return {name: text.encode(codec)}, {"path": name, **RENAME}


def _shift_jis(count: int) -> Case:
    line = "# 書き込む前にファイルの大きさを確認する ".encode("cp932") + b"\x87\x90\nlog.debug(1)\n"
    return {"a.txt": line * count}, {"path": "a.txt", **RENAME}


def _notebook(count: int) -> Case:
    cells = [{"cell_type": "code", "outputs": [], "source": [f"log.debug({n})"]} for n in range(count)]
    return _renaming("a.ipynb", json.dumps({"cells": cells, "metadata": {"name": "python"}}, indent=1))


def _hunks(count: int) -> Case:
    hunks = "".join(f"@@ class Big:\n-log.debug({n}, 'it's')\n+log.info({n}, 'it's')\n" for n in range(0, count, 4))
    return {"a.py": _methods(count).encode()}, {"patch": f"*** Update File: a.py\n{hunks}"}


def _new_files(count: int) -> Case:
    return {}, {"patch": "".join(f"*** Add File: d{n % 9}/{n}.txt\n+{n}\n" for n in range(count // 10))}


CASES: dict[str, Callable[[int], Case]] = {
    "replace_all in one Python class": lambda n: _renaming("a.py", _methods(n)),
    "replace_all in one Java class": lambda n: _renaming(
        "A.java", "class A {\n" + " int a = log.debug(1);\n" * n + "}"
    ),
    "replace_all in JSON": lambda n: _renaming("a.json", json.dumps(dict.fromkeys(range(n), "log.debug"), indent=1)),
    "replace_all in a minified line": lambda n: _renaming("a.js", " var a=" + "log.debug(1)+" * n + "1"),
    "replace_all in Shift-JIS": _shift_jis,
    "replace_all in a notebook": _notebook,
    "forgiven hunks under one anchor": _hunks,
    "a rename across files": lambda n: (
        {f"d{k % 99}/{k}.py": _methods(3).encode() for k in range(n // 10)},
        {"glob": "*.py", **RENAME},
    ),
    "new files": _new_files,
}


def seconds(case: Case) -> float:
    files, arguments = case
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        for name, data in files.items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_bytes(data)
        context = Context(Workspace(root), CancelToken())
        start = time.process_time()
        try:
            REPLACING_TOOL.call(context, arguments)
        except Refusal as refusal:
            raise SystemExit(f"refused: {refusal}") from None
        return time.process_time() - start


def main() -> None:
    print("| edit | CPU time | at ten times the size | ratio |\n| --- | --- | --- | --- |")
    for name, case in CASES.items():
        seconds(case(20))  # pays for the imports
        small, large = seconds(case(SIZE)), seconds(case(10 * SIZE))
        print(f"| {name} | {small * 1000:,.0f} ms | {large * 1000:,.0f} ms | {large / small:.0f} |", flush=True)


if __name__ == "__main__":
    main()
