"""The speed benchmark's rows for what the peers lack, each on a small and a large input."""

import json
import random
import shutil
import string
import time
from functools import partial
from pathlib import Path

from benchmarks.rig import ANSWER, PROMPT, Rig, type_in, until_printed
from benchmarks.table import Job, Jobs, compare, compare_pairs, each
from tests.wires import Call, Reply

KERNEL_QUESTION = "Why does kvm_vcpu_yield_to fail to yield to a preempted vcpu?"
UNMASKED = {"COPILOT_MASK_SECRETS": "false"}


def project(modules: int = 20) -> dict[str, str]:
    files = {f"src/module_{n}.py": f"def step_{n}(value):\n    return value + {n}\n" * 20 for n in range(modules)}
    return files | {"src/options.py": "def parse_options(argv):\n    return {'retries': 3}\n"}


def functions(count: int) -> str:
    body = "def step_{0}(value):\n    total = value + {0}\n    check(total)\n    return total\n\n"
    return "".join(body.format(number) for number in range(count))


def made_up_token(seed: int) -> str:
    return "ghp_" + "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=36))


def long_reply(size: int) -> Reply:
    block = "Point **{0}** is about `step_{0}`.\n\n```python\ndef step_{0}():\n    return {0}\n```\n\n"
    text = "".join(block.format(number) for number in range(size // 50))[:size].rpartition("Point")[0]
    return Reply(text.ljust(-(-len(text) // 24) * 24, "\n") + f"{ANSWER}\n", piece=24)  # the answer is one piece


class Features:
    def __init__(self, rig: Rig, runs: int, tree: Path | None) -> None:
        self.rig, self.runs, self.tree = rig, max(runs // 3, 1), tree
        self.small = rig.repository(project())

    def masking(self) -> None:
        rig = self.rig
        prompt = f"Why is {made_up_token(0)} refused in parse_options?"
        masked, plain = (each(rig.turn, self.small, prompt=prompt, variables=off) for off in ({}, UNMASKED))
        compare_pairs("masking a token in a short prompt", masked, self.runs, "unmasked", plain)

        text = "".join(f"{functions(200)}TOKEN_{n} = '{made_up_token(n)}'\n" for n in range(300))
        root, call = rig.repository({"big.py": text}), Call("read_file", {"path": "big.py", "start_line": 150_000})
        masked, plain = (each(rig.tool, root, call, "TOKEN_", off) for off in ({}, UNMASKED))
        compare_pairs(f"masking a read of a {len(text) >> 20} MB file", masked, self.runs, "unmasked", plain)

    def find(self) -> None:
        rig = self.rig

        def jobs(root: Path, question: str, expect: str) -> Jobs:
            commands = {"ask": [rig.copilot, "find", question], "--json": [rig.copilot, "find", "--json", question]}
            return {interface: partial(rig.time, argv, root, expect=expect) for interface, argv in commands.items()}

        def with_no_index(job: Job) -> float:
            shutil.rmtree(Path(rig.env["HOME"], ".cache/copilot"), ignore_errors=True)
            return job()

        compare("`find` among 20 files", jobs(self.small, PROMPT, "options.py"), self.runs)
        if self.tree:
            in_tree = jobs(self.tree, KERNEL_QUESTION, "kvm")
            compare("`find` in the tree, with no index yet", {"ask": partial(with_no_index, in_tree["ask"])}, 1)
            compare("`find` in the tree", in_tree, self.runs)
            large, small = each(rig.turn, self.tree, prompt=KERNEL_QUESTION), each(rig.turn, self.small)
            compare_pairs("one answer in the tree", large, self.runs, "20 files", small)

    def git(self) -> None:
        small, long = self._history(10), self._history(2000)
        views = [
            ("diff", ".", "changed", {"20 files": small, "the tree": self.tree}),
            ("show", ".", "Step", {"one file": small, "the whole tree": self.tree}),
            ("log", "notes.txt", "Step", {"10 commits": small, "2,000 commits": long}),
            ("blame", "notes.txt", "note", {"10 commits": small, "2,000 commits": long}),
        ]
        for view, path, expect, roots in views:
            for size, root in roots.items():
                call = Call("read_file", {"path": path, "git": view})
                if root:
                    jobs = each(self.rig.tool, root, call, "" if root == self.tree else expect)
                    compare(f"git's `{view}`, {size}", jobs, self.runs)

    def _history(self, commits: int) -> Path:
        """The small project with commits that each add a line to one file, and a change that is not committed."""
        root, notes, stream = self.rig.repository(project()), "", []
        for number in range(commits):
            notes += f"note {number}\n"
            stream += ["commit refs/heads/long", f"committer bench <bench@example.com> {1_700_000_000 + number} +0000"]
            stream += ["data <<END", f"Step {number}", "END", *(["from HEAD^0"] if number == 0 else [])]
            stream += ["M 644 inline notes.txt", f"data {len(notes)}", notes]
        self.rig.git(root, "fast-import", stdin="\n".join(stream).encode())
        self.rig.git(root, "checkout", "long")
        (root / "src/module_0.py").write_text("changed = True\n")
        return root

    def patch(self) -> None:
        root = self.rig.repository({"big.py": (text := functions(10_000))})
        old = "total = value + 9000  \ncheck(total)"
        call = Call("apply_patch", {"path": "big.py", "old_text": old, "new_text": old.replace("+", "-")})

        def job(interface: str) -> float:
            (root / "big.py").write_text(text)
            seconds = self.rig.tool(interface, root, call, "big.py")
            if "value - 9000" not in (root / "big.py").read_text():
                raise SystemExit(f"The patch failed: {self.rig.last_request.results[-1]}")
            return seconds

        compare("a loosely quoted patch to 50,000 lines", each(job), self.runs)

    def sessions(self) -> None:
        rig = self.rig

        def pick(root: Path, command: str, shown: str) -> float:
            with rig.repl(root) as terminal:
                type_in(terminal, command)
                return until_printed(terminal, shown, lambda: terminal.send("\r"))

        def jobs(count: int) -> Jobs:
            root = self._project_with_sessions(count)
            listing = partial(rig.time, [rig.copilot, "sessions"], root, expect="Question")
            return {"ask": listing, "REPL": partial(pick, root, "/resume oldest", "Zebra")}

        what = "10,000 sessions: `sessions`, and `/resume` finding the oldest"
        compare_pairs(what, jobs(10_000), self.runs, "1,000", jobs(1000))
        opening = partial(pick, self._project_with_sessions(10_000), "/resume", "Question")
        compare("opening the picker on 10,000 sessions", {"REPL": opening}, self.runs)

    def _project_with_sessions(self, count: int) -> Path:
        self.rig.turn("ask", root := self.rig.repository(project()))
        saved = max(Path(self.rig.env["HOME"]).rglob("sessions/*.jsonl"), key=lambda file: file.stat().st_mtime)
        header, rest = saved.read_text().split("\n", 1)
        saved.unlink()
        for number in range(count):
            title = f"Question {number}" if number else "Zebra, the oldest"
            saved.with_stem(f"copy-{number}").write_text(
                json.dumps(json.loads(header) | {"prompt": title}) + f"\n{rest}"
            )
        return root

    def stream(self) -> None:
        long, short = (each(self.rig.turn, self.small, long_reply(size)) for size in (200_000, 20_000))
        compare_pairs("a streamed reply of 200 KB", long, self.runs, "20 KB", short)
        long, short = ({"REPL": partial(self._slowest_echo, size)} for size in (200_000, 20_000))
        compare_pairs("the slowest echo of a key while it streams", long, self.runs, "20 KB", short)

    def _slowest_echo(self, size: int) -> float:
        self.rig.script(long_reply(size))
        with self.rig.repl(self.small) as terminal:
            type_in(terminal, PROMPT)
            until_printed(terminal, "Point", lambda: terminal.send("\r"))
            slowest, output = 0.0, bytearray()
            for key in map(chr, range(0x100, 0x250)):  # each is new to the screen
                pressed, start = time.perf_counter(), len(output)
                terminal.send(key)
                while output.find(key.encode(), start) < 0 and time.perf_counter() < pressed + 30:
                    output += terminal.read()
                slowest = max(slowest, time.perf_counter() - pressed)
                while time.perf_counter() < pressed + 0.05:
                    output += terminal.read(0.005)
                if ANSWER.encode() in output:
                    break
            return slowest
