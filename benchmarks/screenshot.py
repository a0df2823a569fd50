"""Makes the README's picture: the real program in tmux, with a scripted model.

python -m benchmarks.screenshot docs/screenshot.svg [--light] [--columns N]
"""

import argparse
import io
import re
import shlex
import shutil
import subprocess
import time
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import DEFAULT_TERMINAL_THEME, TerminalTheme
from rich.text import Text

from benchmarks.rig import open_rig
from tests.wires import Call, Reply

DARK = TerminalTheme(
    (24, 26, 32),
    (220, 223, 228),
    [(40, 44, 52), (224, 108, 117), (152, 195, 121), (229, 192, 123),
     (97, 175, 239), (198, 120, 221), (86, 182, 194), (220, 223, 228)],
)  # fmt: skip
PROJECT = {
    "shop/paging.py": 'def paginate(items, page, size=20):\n    """Pages are numbered from 1."""\n'
    "    start = page * size\n    return items[start : start + size]\n",
    "shop/views.py": "from shop.paging import paginate\n\n\n"
    "def orders(request):\n    return paginate(request.orders, request.page or 0)\n",
}
SCRIPT = [
    Reply(calls=[Call("grep", {"pattern": "paginate"}), Call("read_file", {"path": "shop/paging.py"})]),
    Reply(
        "Pages count from **1**, but `paginate` treats them as counting from 0:\n\n"
        "```python\npaginate(orders, page=1)  # orders[20:40]\n```",
        [
            Call("apply_patch", {"path": "shop/paging.py", "old_text": "page * size", "new_text": "(page - 1) * size"}),
            Call("apply_patch", {"path": "shop/views.py", "old_text": "page or 0", "new_text": "page or 1"}),
        ],
    ),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", type=Path)
    parser.add_argument("--light", action="store_true")
    parser.add_argument("--columns", type=int, default=84)
    options = parser.parse_args()
    with open_rig(shutil.which("copilot") or "copilot") as rig:
        root = rig.repository(PROJECT).rename(rig.folder("home") / "shop")
        rig.script(*SCRIPT)

        def tmux(*arguments: str) -> str:
            command = ["tmux", "-u", "-S", str(rig.scratch / "tmux"), *arguments]
            return subprocess.run(command, env=rig.env, capture_output=True, text=True, check=True).stdout

        def screen_with(text: str) -> str:
            deadline = time.monotonic() + 60
            while text not in (screen := tmux("capture-pane", "-p", "-e")):
                assert time.monotonic() < deadline, screen
                time.sleep(0.1)
            return screen

        command = shlex.join([rig.copilot, "-m", "openai/demo", "--api-base", rig.url])
        tmux("new-session", "-d", "-x", str(options.columns), "-y", "50", "-c", str(root), command)
        try:
            screen_with("/help")
            tmux("send-keys", "The first page of orders is missing. Fix it.", "Enter")
            screen = screen_with("[y/N]")
        finally:
            tmux("kill-server")
    console = Console(record=True, width=options.columns, file=io.StringIO())
    console.print(Text.from_ansi(screen.rstrip()))
    picture = console.export_svg(title="copilot", theme=DEFAULT_TERMINAL_THEME if options.light else DARK)
    options.target.write_text(re.sub(r"(?s)@font-face \{.*?\}", "", picture))  # it would fetch a font


if __name__ == "__main__":
    main()
