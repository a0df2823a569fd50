"""Times the installed program against an instant loopback provider, beside its peers in the same run.

    npm install --prefix ~/peers node@24 @openai/codex @earendil-works/pi-coding-agent@1.11
    python -m benchmarks.speed --peers ~/peers --tree ~/linux

Prints a Markdown table of medians. A peer that is missing is left out, and so are the rows that need the tree. It runs
in a network namespace with only loopback, so it needs Linux, `unshare` and `ip`; and GNU time for the row on memory.
"""

import argparse
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from benchmarks import peers
from benchmarks.features import Features, project
from benchmarks.process import leave_the_network
from benchmarks.rig import ANSWER, PROMPT, Rig, Variables, open_rig, resident_megabytes, until_printed
from benchmarks.table import HEADER, Job, compare, compare_pairs, each, print_row
from tests.wires import Call, Reply

WINDOW = 128_000  # what copilot assumes of a model that it does not know
MAIN_ROWS = ["answer", "rounds", "cold", "grep", "steps"]
OTHER_ROWS = ["ready", "memory"]
FEATURE_ROWS = ["masking", "find", "git", "patch", "sessions", "stream"]


def reads(tool: str, count: int, name: str = "src/module_{}.py") -> list[Reply]:
    return [Reply(calls=[Call(tool, {"path": name.format(number)})]) for number in range(count)]


class BesidePeers:
    def __init__(self, rig: Rig, runs: int, tree: Path | None, peers_path: str) -> None:
        self.rig, self.runs, self.tree, self.peers_path = rig, runs, tree, peers_path
        self.few_runs = max(runs // 3, 1)
        self.small = rig.repository(project())

    def invocation(self, name: str) -> peers.Invocation | None:
        if not (program := shutil.which(name, path=self.peers_path)):
            return None
        set_up = {"codex": peers.codex, "pi": partial(peers.pi, window=WINDOW)}[name]
        argv, env = set_up(self.rig.folder(name), self.rig.url, "bench", PROMPT)
        return [program, *argv[1:]], env | {"PATH": self.peers_path}

    def peer(self, name: str, root: Path, *replies: Reply) -> Job | None:
        if not (invocation := self.invocation(name)):
            return None

        def job() -> float:
            self.rig.script(*replies)
            seconds = self.rig.time(invocation[0], root, invocation[1])
            self.rig.check_script_was_used()
            return seconds

        return job

    def answer(self) -> None:
        compare(
            "one answer", each(self.rig.turn, self.small), self.runs * 2 + 1, "codex", self.peer("codex", self.small)
        )

    def rounds(self) -> None:
        for count in (20, 100):
            root = self.rig.repository(project(count))
            ours = each(self.rig.turn, root, *reads("read_file", count))
            compare(f"{count} tool rounds", ours, self.runs, "pi", self.peer("pi", root, *reads("read", count)))

    def cold(self) -> None:
        def job(interface: str) -> float:
            self.rig.stop_host()
            return self.rig.turn(interface, self.small)

        compare("one answer from cold", each(job), self.runs, "pi", self.peer("pi", self.small))

    def grep(self) -> None:
        if not self.tree:
            return
        (only_git := self.rig.folder("only-git") / "git").symlink_to(shutil.which("git"))
        for what, pattern, variables, runs in (
            ("`grep` for a rare word in the tree", "kvm_vcpu_yield_to", {}, self.runs),
            ("`grep` for a rare regex", r"spin_\w+_nest_lock\(", {}, self.few_runs),
            ("`grep` for a rare word, without `rg`", "kvm_vcpu_yield_to", {"PATH": str(only_git.parent)}, 1),
        ):
            ours = each(self.rig.tool, self.tree, Call("grep", {"pattern": pattern}), "include/linux/", variables)
            ripgrep = partial(self.rig.time, ["rg", "-n", pattern], self.tree, expect="include/linux/")
            compare(what, ours, runs, "ripgrep", ripgrep if shutil.which("rg") else None)

    def steps(self) -> None:
        root = self.rig.repository({f"notes/{n}.txt": f"note {n}\n" * 5 for n in range(500)})
        long, short = (each(self.rig.turn, root, *reads("read_file", count, "notes/{}.txt")) for count in (500, 50))
        compare_pairs("a turn of 500 steps", long, self.runs, "50 steps", short)

    def ready(self) -> None:
        def until_menu(argv: list[str], env: Variables) -> float:
            """A key's echo may be the terminal's own. A menu of commands shows that the program is listening."""
            started = time.perf_counter()
            with self.rig.terminal(argv, self.small, env | {"TERM": "xterm-256color"}) as terminal:
                until_printed(terminal, "›")
                until_printed(terminal, "mpact", lambda: terminal.send("/co"))
                return time.perf_counter() - started

        # With no peer beside it: codex's REPL would leave a daemon behind.
        self.rig.turn("ask", self.small)
        ours = {
            "REPL": partial(until_menu, self.rig.command(), self.rig.env),
            "acp": partial(self.rig.editor_start, self.small),
        }
        compare("start, to a menu of commands or an editor's session", ours, self.runs)

    def memory(self) -> None:
        rig = self.rig

        def peak(argv: list[str], env: Variables) -> float:
            # Through GNU time, since a child of this large process would inherit its peak.
            rig.time(["/usr/bin/time", "-qf%M", "-o", str(report := rig.scratch / "peak"), *argv], self.small, env)
            return int(report.read_text()) / 1024

        rig.stop_host()
        rig.turn("ask", self.small)
        sizes = {"ask": peak([*rig.command("ask"), PROMPT], rig.env)}
        with rig.repl(self.small) as terminal:
            terminal.enter(PROMPT)
            terminal.wait(ANSWER)
            sizes["REPL"] = resident_megabytes(terminal.process.pid)
        others = {"the host": resident_megabytes(rig.host_pids()[0])}
        others |= {name: peak(*invocation) for name in ("codex", "pi") if (invocation := self.invocation(name))}
        cells = {interface: f"{size:.0f} MB" for interface, size in sizes.items()}
        print_row("memory for one answer", cells, ", ".join(f"{name}: {size:.0f} MB" for name, size in others.items()))


def _version(program: str, path: str, home: Path) -> str:
    if not (found := shutil.which(program, path=path)):
        return f"{program}: missing"
    env = {"PATH": path, "HOME": str(home), "PI_OFFLINE": "1"}
    printed = subprocess.run([found, "--version"], env=env, capture_output=True, text=True, check=True).stdout
    return f"{program} " + next(word for word in printed.split() if "." in word)


def main() -> None:
    rows = MAIN_ROWS + OTHER_ROWS + FEATURE_ROWS
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--copilot", type=Path, default=Path(sys.executable).with_name("copilot"), help="the program")
    parser.add_argument("--peers", type=Path, default=Path(), help="the folder in which npm installed them")
    parser.add_argument("--tree", type=Path, help="a Linux source tree, committed to git. It is only read")
    parser.add_argument("--runs", type=int, default=9, help="for a median; slow rows get a third (default: 9)")
    parser.add_argument("--only", nargs="+", choices=["main", *rows], default=rows, help="`main` is the first five")
    options = parser.parse_args()
    leave_the_network()
    sys.setswitchinterval(0.0005)  # the provider's threads must not keep the stopwatch waiting
    tree, path = options.tree and options.tree.resolve(), peers.search_path(options.peers)
    with open_rig(str(options.copilot.absolute())) as rig:
        print(", ".join(_version(program, path, rig.folder("home")) for program in ("codex", "pi", "node", "rg")))
        print(f"\n{HEADER}", flush=True)
        beside_peers, features = BesidePeers(rig, options.runs, tree, path), Features(rig, options.runs, tree)
        for row in rows:
            if row in options.only or ("main" in options.only and row in MAIN_ROWS):
                getattr(features if row in FEATURE_ROWS else beside_peers, row)()


if __name__ == "__main__":
    main()
