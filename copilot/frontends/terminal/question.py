"""Questions for the person at the terminal. They are asked on /dev/tty, which neither stdin nor the model can reach."""

import contextlib
import fcntl
import os
import termios
from collections.abc import Callable, Iterator
from typing import IO

from copilot.cancel import CancelToken
from copilot.events import Decision, Proposal, Verdict
from copilot.folders import private_opener
from copilot.model.host.registry import private_folder
from copilot.text import counted, printable


def ask_about(proposal: Proposal, cancel: CancelToken) -> Decision:
    def show(terminal: IO[str]) -> None:
        from copilot.frontends.terminal.diff import proposal_lines
        from copilot.frontends.terminal.screen import Screen

        Screen(terminal).draw(proposal_lines(proposal))

    files = proposal.files
    # A long diff scrolls away, so the question says again what it covers.
    subject = printable(files[0].path).replace("\n", "\\n") if len(files) == 1 else counted(len(files), "file")
    return _decide(f"Apply to {subject}? (or say what to change)", show)


def confirm(question: str) -> bool:
    return _decide(question).verdict is Verdict.APPROVED


def _decide(question: str, show: Callable[[IO[str]], None] | None = None) -> Decision:
    try:
        descriptor = os.open("/dev/tty", os.O_RDWR)
    except OSError:
        return Decision(Verdict.UNANSWERED)
    with open(descriptor, "w", errors="backslashreplace") as terminal, contextlib.suppress(OSError, termios.error):
        if os.tcgetpgrp(descriptor) == os.getpgrp():  # a background job would be stopped by asking, and hang its script
            with _our_turn(), _line_mode(descriptor):
                if show:
                    show(terminal)
                termios.tcdrain(descriptor)
                termios.tcflush(descriptor, termios.TCIFLUSH)  # keys typed before the question are no answer to it
                print(f"{question} [y/N] ", end="", file=terminal, flush=True)
                typed = os.read(descriptor, 4096).decode(errors="replace")
            if not typed.endswith("\n"):
                print(file=terminal)
                return Decision(Verdict.DECLINED)
            words = typed.strip()
            return Decision(
                Verdict.APPROVED if words.lower() in ("y", "yes") else Verdict.DECLINED,
                "" if words.lower() in ("n", "no") else words,
            )
    return Decision(Verdict.UNANSWERED)


@contextlib.contextmanager
def _our_turn() -> Iterator[None]:
    """Parallel runs on one terminal ask one at a time, or a `y` could approve another's diff."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            path = private_folder() / f"terminal-{os.getsid(0)}.lock"
            fcntl.flock(stack.enter_context(open(path, "w", opener=private_opener)), fcntl.LOCK_EX)
        yield


@contextlib.contextmanager
def _line_mode(descriptor: int) -> Iterator[None]:
    """Whatever another program in the pipeline has set, an answer is echoed and ends with Enter."""
    saved = termios.tcgetattr(descriptor)
    mode = list(saved)
    mode[0] |= termios.ICRNL
    mode[3] |= termios.ICANON | termios.ECHO | termios.ISIG
    termios.tcsetattr(descriptor, termios.TCSANOW, mode)
    try:
        yield
    finally:
        termios.tcsetattr(descriptor, termios.TCSANOW, saved)
