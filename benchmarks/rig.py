"""What the speed benchmark times with: an instant provider, scratch homes, and a stopwatch on real processes."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.editor import Editor
from benchmarks.process import clean_environment
from tests import wires
from tests.provider import Provider, Request
from tests.terminal import Terminal
from tests.wires import Call, Reply

ANSWER = "All-done-now."
PROMPT = "Where does parse_options handle the retry limit?"  # names a definition, so the head start has to search
TYPING_SECONDS = 0.4

Variables = dict[str, str]


def _responses(reply: Reply, tokens: int) -> Iterator[str]:
    """OpenAI's Responses API, the only one that codex speaks."""
    item = {"type": "message", "id": "m", "role": "assistant", "content": [{"type": "output_text", "text": reply.text}]}
    usage = {"input_tokens": tokens, "output_tokens": 7, "total_tokens": tokens + 7}
    for event in (
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {"id": "r", "usage": usage}},
    ):
        yield f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


class Rig:
    def __init__(self, copilot: str, scratch: Path) -> None:
        self.copilot, self.scratch = copilot, scratch
        self.env = clean_environment(self.folder("home")) | {"TERM": "xterm-256color"}
        self.provider = Provider(
            self._reply, {"/chat/completions": (wires.openai, None), "/responses": (_responses, None)}
        )
        self.url = f"{self.provider.url}/v1"
        self._replies: Iterator[Reply] = iter(())
        self.arrivals: list[float] = []
        self.last_request: Request | None = None
        self.editors: dict[str, Editor] = {}

    def _reply(self, request: Request) -> Reply:
        self.arrivals.append(time.perf_counter())
        self.last_request = request
        self.provider.requests.clear()
        return next(self._replies, Reply(ANSWER))

    def script(self, *replies: Reply) -> None:
        self._replies, self.arrivals = iter(replies), []

    def folder(self, name: str) -> Path:
        (self.scratch / name).mkdir(exist_ok=True)
        return self.scratch / name

    def repository(self, files: dict[str, str]) -> Path:
        root = Path(tempfile.mkdtemp(dir=self.scratch))
        for name, text in (files | {".gitignore": "__pycache__/\n*.log\ndist/\n"}).items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_text(text)
        for arguments in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
            self.git(root, *arguments)
        return root

    def git(self, root: Path, *arguments: str, stdin: bytes = b"") -> None:
        command = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", *arguments]
        subprocess.run(command, cwd=root, env=self.env, input=stdin, check=True, capture_output=True)

    def time(self, argv: list[str], cwd: Path, env: Variables | None = None, expect: str = ANSWER) -> float:
        """The seconds from a program's start to its exit."""
        started = time.perf_counter()
        done = subprocess.run(argv, cwd=cwd, env=env or self.env, stdin=subprocess.DEVNULL, capture_output=True)
        seconds = time.perf_counter() - started
        if expect.encode() not in done.stdout:
            raise SystemExit(f"{argv} failed:\n{done.stdout[-2000:].decode()}{done.stderr[-2000:].decode()}")
        return seconds

    def command(self, *words: str) -> list[str]:
        return [self.copilot, *words, "-m", "openai/bench", "--api-base", self.url, "--yes", "--max-steps", "1000"]

    def turn(
        self, interface: str, root: Path, *replies: Reply, prompt: str = PROMPT, variables: Variables | None = None
    ) -> float:
        """One turn: of `ask` from start to exit, and of the REPL or an editor from sending to the answer."""
        self.script(*replies)
        env = self.env | (variables or {})
        if interface == "REPL":
            with self.repl(root, env) as terminal:
                type_in(terminal, prompt)
                seconds = until_printed(terminal, ANSWER, lambda: terminal.send("\r"))
        elif interface == "acp":
            seconds = self._editor(env).turn(root, prompt, ANSWER)
        else:
            seconds = self.time(
                [*self.command("ask"), *(["--json"] if interface == "--json" else []), prompt], root, env
            )
        self.check_script_was_used()
        return seconds

    def check_script_was_used(self) -> None:
        if next(self._replies, None):
            raise SystemExit(f"The turn ended early, after {len(self.arrivals)} requests.")

    def tool(self, interface: str, root: Path, call: Call, expect: str, variables: Variables | None = None) -> float:
        """From the provider's sending one call to its receiving the result."""
        # A prompt that is not about the code, so that no search for the first request warms a cache or runs on.
        self.turn(interface, root, Reply(calls=[call], piece=1000), prompt="Go on.", variables=variables)
        if expect not in (result := self.last_request.results[-1]) or result.startswith("Error"):
            raise SystemExit(f"{call} gave {result[:500]}")
        return self.arrivals[1] - self.arrivals[0]

    def _editor(self, env: Variables) -> Editor:
        """An editor keeps its agent running from one conversation to the next."""
        if (key := json.dumps(env)) not in self.editors:
            self.editors[key] = Editor(self.command("acp"), env)
        return self.editors[key]

    def editor_start(self, root: Path) -> float:
        started = time.perf_counter()
        with closing(Editor(self.command("acp"), self.env)) as editor:
            editor.new_session(root)
            return time.perf_counter() - started

    @contextmanager
    def repl(self, root: Path, env: Variables | None = None) -> Iterator[Terminal]:
        with self.terminal(self.command(), root, env) as terminal:
            terminal.until(terminal.at_prompt)
            yield terminal

    @contextmanager
    def terminal(self, argv: list[str], cwd: Path, env: Variables | None = None) -> Iterator[Terminal]:
        with closing(Terminal(argv, cwd, env or self.env, columns=100, rows=30)) as terminal:
            yield terminal

    def stop_host(self) -> None:
        subprocess.run([self.copilot, "host", "stop"], env=self.env, capture_output=True)

    def host_pids(self) -> list[int]:
        status = subprocess.run([self.copilot, "host", "status"], env=self.env, capture_output=True, text=True)
        return [int(line.split()[1]) for line in status.stdout.splitlines() if line.startswith("Host")]


def type_in(terminal: Terminal, text: str) -> None:
    terminal.send(text)
    time.sleep(TYPING_SECONDS)
    terminal.wait(text[-6:])


def until_printed(terminal: Terminal, text: str, begin: Callable[[], object] = lambda: None) -> float:
    """The seconds from `begin` until the program writes `text`. The bytes are read raw, as emulating them is slow."""
    recent, started = b"", time.perf_counter()
    begin()
    while text.encode() not in recent:
        if time.perf_counter() - started > 120:
            raise SystemExit(f"{text!r} never came after {recent[-500:]!r}")
        recent = recent[-200:] + (data := terminal.read())
        # What a real terminal answers at once, and a program may wait for.
        for question, answer in _TERMINAL_ANSWERS.items():
            if question in data:
                terminal.send(answer)
    return time.perf_counter() - started


_TERMINAL_ANSWERS = {
    b"\x1b[6n": "\x1b[3;1R",
    b"\x1b]10;?": "\x1b]10;rgb:ffff/ffff/ffff\x1b\\",
    b"\x1b]11;?": "\x1b]11;rgb:0000/0000/0000\x1b\\",
    b"\x1b[c": "\x1b[?62c",
}


def resident_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


@contextmanager
def open_rig(copilot: str) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        rig = Rig(copilot, Path(scratch).resolve())
        try:
            yield rig
        finally:
            for editor in rig.editors.values():
                editor.close()
            rig.stop_host()
            rig.provider.close()
