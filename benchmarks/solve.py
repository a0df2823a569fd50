"""How many small coding tasks an agent solves, and at what cost.

    python -m benchmarks.solve --model local
    python -m benchmarks.solve --model local/weights.gguf --agent aider --set held-out
    python -m benchmarks.solve --verify --set all

Peers are found on PATH. They run the model's commands unasked and may report home, so run them in a sandbox.
With --api-base they use the key in OPENAI_API_KEY, if any. A run that times out is judged on what it had done;
tokens that it never reported are not counted.
"""

import argparse
import json
import shlex
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from benchmarks.agents import PEERS, Agent, Attempt, copilot_agent, peer_agent
from benchmarks.tasks import (
    development,
    development_casual,
    development_languages,
    development_mixed,
    development_more,
    development_terse,
    held_out,
)
from benchmarks.tasks.project import changed_files, create_repository
from benchmarks.tasks.task import Task

_GROUPS = (
    development,
    development_more,
    development_languages,
    development_mixed,
    development_terse,
    development_casual,
)
DEVELOPMENT = [task for group in _GROUPS for task in group.TASKS]
SETS = {"development": DEVELOPMENT, "held-out": held_out.TASKS, "all": DEVELOPMENT + held_out.TASKS}
COSTS = ("steps", "input_tokens", "cached_tokens", "output_tokens", "seconds")
COLUMNS = "{:<26} {:>7} {:>6} {:>8} {:>8} {:>7} {:>8}  {}"

Row = dict[str, Any]


def main() -> int:
    options = parse_options()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwind, so that the agent under way ends too
    tasks = [task for task in SETS[options.set] if not options.only or task.name in options.only]
    if options.verify:
        return verify(tasks)

    rows = []
    print(COLUMNS.format("task", "solved", "steps", "input", "cached", "output", "seconds", "").rstrip(), flush=True)
    with open_agent(options) as agent:
        for run in range(1, options.runs + 1):
            for task in tasks:
                row, attempt = solve(task, agent)
                rows.append({"agent": options.agent, "model": options.model, "run": run} | row)
                print_row(task.name, "yes" if row["solved"] else "no", row, describe_ending(attempt))
                save(rows[-1], attempt, options.out, options.logs)
    totals = {cost: sum(row[cost] for row in rows) for cost in COSTS}
    print_row("total", f"{sum(row['solved'] for row in rows)}/{len(rows)}", totals)
    return 0


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", help="as for copilot; a peer needs local/PATH.gguf or --api-base")
    parser.add_argument("--api-base", metavar="URL")
    parser.add_argument("--agent", choices=["copilot", *PEERS], default="copilot")
    parser.add_argument("--command", type=shlex.split, help="how to start copilot (default: the one beside python)")
    parser.add_argument("--set", choices=SETS, default="development")
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME")
    parser.add_argument("--runs", type=int, default=1, metavar="N")
    parser.add_argument("--timeout", type=float, default=240, help="seconds for one task (default: 240)")
    parser.add_argument("--out", type=Path, metavar="FILE.jsonl", help="append a row for each task")
    parser.add_argument("--logs", type=Path, metavar="DIR", help="keep each task's events and output")
    parser.add_argument("--verify", action="store_true", help="check the judges against the references; no model")
    options = parser.parse_args()

    if unknown := set(options.only) - {task.name for task in SETS[options.set]}:
        parser.error(f"not in the set '{options.set}': {', '.join(sorted(unknown))}")
    if options.verify:
        return options
    if not options.model:
        parser.error("--model is required")
    if options.model.startswith("local/"):  # the agent runs in another directory
        options.model = f"local/{Path(options.model.removeprefix('local/')).expanduser().absolute()}"
    elif options.agent in PEERS and not options.api_base:
        parser.error("a peer needs --model local/PATH.gguf or --api-base")
    options.command = options.command or [str(Path(sys.executable).with_name("copilot"))]
    program = options.agent if options.agent in PEERS else options.command[0]
    if not (found := shutil.which(program)):
        parser.error(f"{program} was not found")
    options.command[0] = str(Path(found).absolute())
    return options


def open_agent(options: argparse.Namespace) -> AbstractContextManager[Agent]:
    if options.agent in PEERS:
        return peer_agent(options.agent, options.model, options.api_base, options.timeout)
    return copilot_agent(options.command, options.model, options.api_base, options.timeout)


@contextmanager
def fresh_repository(task: Task) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        root = Path(scratch) / "project"
        create_repository(root, task.project)
        yield root


def solve(task: Task, agent: Agent) -> tuple[Row, Attempt]:
    with fresh_repository(task) as root:
        attempt = agent(root, task.prompt)
        changed = changed_files(root, task.project)
        solved = task.is_solved(root, attempt.answer)
    row = {
        "task": task.name,
        "kind": type(task).__name__.lower(),
        "solved": solved,
        "steps": attempt.steps,
        "input_tokens": attempt.input_tokens,
        "cached_tokens": attempt.cached_tokens,
        "output_tokens": attempt.output_tokens,
        "seconds": round(attempt.process.seconds, 1),
        "exit_code": attempt.process.exit_code,
        "timed_out": attempt.process.exit_code is None,
        "files_changed": len(changed),
    }
    return row, attempt


def verify(tasks: list[Task]) -> int:
    """Each judge must refuse an untouched project with the prompt echoed back, and accept the reference."""
    failures = 0
    for task in tasks:
        with fresh_repository(task) as root:
            if task.is_solved(root, task.prompt):
                verdict = "passes untouched"
            elif not task.is_solved(root, task.apply_reference(root)):
                verdict = "fails with the reference"
            else:
                verdict = "ok"
        failures += verdict != "ok"
        print(f"{task.name:<26} {verdict}", flush=True)
    return 1 if failures else 0


def describe_ending(attempt: Attempt) -> str:
    code = attempt.process.exit_code
    return {0: "", None: "timed out"}.get(code, f"exit {code}")


def print_row(name: str, solved: str, costs: Row, note: str = "") -> None:
    print(COLUMNS.format(name, solved, *(round(costs[cost]) for cost in COSTS), note).rstrip(), flush=True)


def save(row: Row, attempt: Attempt, out: Path | None, logs: Path | None) -> None:
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        with out.open("a") as file:
            file.write(json.dumps(row) + "\n")
    if logs:
        logs.mkdir(parents=True, exist_ok=True)
        stem = "{agent}-{task}-{run}".format(**row)
        (logs / f"{stem}.jsonl").write_text(attempt.log)
        printed = attempt.process.stdout if row["agent"] in PEERS else ""  # copilot's stdout is its log
        (logs / f"{stem}.txt").write_text(printed + attempt.process.stderr)


if __name__ == "__main__":
    sys.exit(main())
