"""Rows of the speed benchmark's Markdown table: a column for each interface, and what they are compared with."""

import random
import statistics
from collections.abc import Callable
from functools import partial

INTERFACES = ("ask", "--json", "REPL", "acp")
HEADER = "| what | `ask` | `ask --json` | REPL | `acp` | beside |\n| --- | --- | --- | --- | --- | --- |"

Job = Callable[[], float]  # returns its seconds
Jobs = dict[str, Job]  # by interface


def each(job: Callable[..., float], *arguments: object, **options: object) -> Jobs:
    """`job` through every interface, whose name is its first argument."""
    return {interface: partial(job, interface, *arguments, **options) for interface in INTERFACES}


def medians(jobs: dict, runs: int) -> dict:
    """After one run to warm up. The jobs take turns in a shuffled order, so that all meet the same conditions."""
    orders = [random.Random(run).sample(list(jobs), len(jobs)) for run in range(runs + 1)]
    samples = [{key: jobs[key]() for key in order} for order in orders][1:]
    return {key: statistics.median(sample[key] for sample in samples) for key in jobs}


def compare(what: str, ours: Jobs, runs: int, name: str = "", theirs: Job | None = None) -> None:
    """A row of times, each also as a multiple of the one job `theirs`."""
    seconds = medians(ours | ({name: theirs} if theirs else {}), runs)
    cells = {interface: _cell(seconds[interface], seconds.get(name)) for interface in ours}
    print_row(what, cells, f"{name}: {_cell(seconds[name])}" if theirs else "")


def compare_pairs(what: str, ours: Jobs, runs: int, name: str, bases: Jobs) -> None:
    """A row of times, each also as a multiple of the job in `bases` for the same interface."""
    seconds = medians(ours | {(interface, name): job for interface, job in bases.items()}, runs)
    print_row(what, {interface: _cell(seconds[interface], seconds[interface, name]) for interface in ours}, name)


def print_row(what: str, cells: dict[str, str], beside: str) -> None:
    print("| " + " | ".join([what, *(cells.get(interface, "") for interface in INTERFACES), beside]) + " |", flush=True)


def _cell(seconds: float, base: float | None = None) -> str:
    return f"{seconds * 1000:,.0f} ms" + (f" ({seconds / base:.2f}×)" if base else "")
