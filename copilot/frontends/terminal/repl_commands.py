"""The commands that only the REPL has."""

import base64
import contextlib
import os
import re
import subprocess
import time
from collections.abc import Callable
from itertools import chain, takewhile
from typing import TYPE_CHECKING

from copilot.agent import sessions
from copilot.agent.messages import AssistantMessage, opens_turn
from copilot.cancel import CancelToken
from copilot.conversation import Conversation
from copilot.errors import UsageError
from copilot.failures import cause_of
from copilot.frontends import commands
from copilot.frontends.terminal.canvas import is_dumb
from copilot.frontends.terminal.draft import Entry, as_text
from copilot.frontends.terminal.editor import Editor
from copilot.frontends.terminal.picker import Choice
from copilot.frontends.terminal.transcript import as_markdown, replay, write_privately
from copilot.named_tuple import NamedTuple
from copilot.text import counted
from copilot.workspace.programs import find_program

if TYPE_CHECKING:
    from copilot.frontends.terminal.view import TerminalView

_KEYS = {
    "@path": "attach a file, a folder's listing, or some lines: @path:10-40",
    "!command": "run it in your shell, and show the model its output",
    "Enter": "send; while the model works, join its next request",
    "Alt-Enter": "new line (also Ctrl-J, or \\ then Enter)",
    "Up, Ctrl-R": "recall or search what you typed before",
    "Ctrl-X Ctrl-E": "write in $EDITOR",
    "Esc, Ctrl-C": "stop the turn, and keep the reply so far",
    "Ctrl-D": "leave",
}
# Many terminals ignore the escape code that sets the clipboard, so each of these that is installed gets the text too.
_CLIPBOARDS = (["pbcopy"], ["wl-copy"], ["xclip", "-selection", "clipboard"], ["xsel", "--clipboard", "--input"])
_CLIPBOARD_SECONDS = 2


class Surface(NamedTuple):
    """What a command works with."""

    conversation: Conversation
    editor: Editor
    view: "TerminalView"
    cancel: CancelToken
    leave: Callable[[], None]


class Command(NamedTuple):
    hint: str  # what it takes
    meaning: str
    run: Callable[[Surface, str], None]


def run_shell(surface: Surface, entry: Entry) -> None:
    from copilot.frontends.terminal.approval import is_confirmed

    if not (command := entry.text.removeprefix("!").strip()):
        raise UsageError("Write the command after the !, as in !git status.")
    if entry.is_hurried and not is_confirmed(surface.editor, "That may be a paste. Run it?", surface.cancel):
        return
    conversation = surface.conversation
    argv = [os.environ.get("SHELL") or "/bin/sh", "-c", command]
    ran = surface.editor.display.run_program(argv, surface.cancel, conversation.workspace.root)
    if not ran.passed:
        surface.view.say(f"It {ran.ending}.")
    if conversation.note_command(command, ran):
        surface.view.say("That output was cut for the model, which sees only its end.")


def _help(surface: Surface, _: str) -> None:
    shared, faults = commands.available(surface.conversation)
    built_in = {name: shared[name] for name in commands.COMMANDS} | COMMANDS
    teams = {name: command for name, command in shared.items() if name not in built_in}
    for table in (built_in, teams):
        surface.view.define({f"/{name} {command.hint}".rstrip(): command.meaning for name, command in table.items()})
    surface.view.define(_KEYS)
    for fault in faults:
        surface.view.say(fault)


def _clear(surface: Surface, _: str) -> None:
    surface.conversation.clear()
    surface.view.say("This is a new conversation.")


def _resume(surface: Surface, query: str) -> None:
    conversation = surface.conversation
    try:
        chosen: str | None = sessions.named(conversation.workspace.root, query) if query else None
    except UsageError:  # it is no id, so it is searched for
        chosen = None
    if chosen := chosen or _pick_session(surface, query):
        conversation.resume(chosen)
        for remark in conversation.take_remarks() or [f"Going on with {conversation.session_id}."]:
            surface.view.say(remark)
        replay(conversation.messages, surface.view)


def _pick_session(surface: Surface, query: str) -> str | None:
    conversation = surface.conversation
    choices = (
        Choice(found.id, found.title or found.id, time.strftime("%Y-%m-%d %H:%M", time.localtime(found.modified)))
        for found in sessions.summaries(conversation.workspace.root)
        if found.id != conversation.session_id
    )
    if not (latest := next(choices, None)):
        raise UsageError("This project has no other saved session.")
    return surface.editor.pick("Resume: ", chain([latest], choices), query, surface.cancel)


def _rewind(surface: Surface, arguments: str) -> None:
    if not (given := re.fullmatch(r"([0-9]{1,9})?\s*(--force)?", arguments)):
        raise UsageError("Say how many of your messages to go back, as in /rewind 2. --force may follow.")
    count = int(given[1] or 1)
    typed, paths = surface.conversation.rewind(count, force=bool(given[2]))
    restored = f" Restored {', '.join(paths)}." if paths else ""
    surface.view.say(f"Went back {counted(count, 'message')}.{restored}")
    invoked, editor = commands.invocation(typed), surface.editor
    if not invoked or invoked.name in commands.BUILT_IN - {"plan", "review"}:  # it was a message, and stays one
        typed = as_text(typed)
    editor.display.soon(lambda: editor.draft.put_back([Entry(typed, typed)]))


def _replies_of_last_turn(conversation: Conversation) -> list[AssistantMessage]:
    """The latest first."""
    latest = takewhile(lambda message: not opens_turn(message), reversed(conversation.messages))
    return [message for message in latest if isinstance(message, AssistantMessage)]


def _thinking(surface: Surface, _: str) -> None:
    thoughts = (reply.private.get("reasoning_content") for reply in _replies_of_last_turn(surface.conversation))
    surface.view.say(next(filter(None, thoughts), "The last reply came with no thinking that can be shown.").strip())


def _copy(surface: Surface, _: str) -> None:
    conversation = surface.conversation
    texts = (message.content for message in reversed(conversation.messages) if isinstance(message, AssistantMessage))
    if not (text := next(filter(None, texts), "")):
        raise UsageError("There is no reply to copy yet.")
    data = conversation.workspace.masker.unmask_answer(text).encode(errors="replace")
    if not is_dumb():
        surface.editor.display.write(f"\x1b]52;c;{base64.b64encode(data).decode()}\a")
    in_tmux = [["tmux", "load-buffer", "-w", "-"]] if os.environ.get("TMUX") else []
    for name, *arguments in (*_CLIPBOARDS, *in_tmux):
        if program := find_program(name, conversation.workspace.root):
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                nowhere = subprocess.DEVNULL  # a pipe would stay open in those that remain to hold the text
                subprocess.run(
                    [program, *arguments],
                    input=data,
                    stdout=nowhere,
                    stderr=nowhere,
                    timeout=_CLIPBOARD_SECONDS,
                    check=False,
                )
    surface.view.say(f"Sent the last reply to the clipboard: {counted(len(text), 'character')}.")


def _export(surface: Surface, name: str) -> None:
    from copilot.frontends.terminal.approval import is_confirmed

    if not name:
        raise UsageError("Say where to write it: /export FILE.")
    if not (text := as_markdown(surface.conversation.messages)).strip():
        raise UsageError("There is nothing to export yet.")
    path = surface.conversation.workspace.root / os.path.expanduser(name.strip("\"'"))
    if os.path.exists(path) and not os.path.isfile(path):
        raise UsageError(f"{name} is there already, and is no file.")
    if os.path.lexists(path) and not is_confirmed(surface.editor, f"Replace {name}?", surface.cancel):
        return
    try:
        write_privately(path, text)
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot write {name}: {cause_of(error)}.") from None
    surface.view.say(f"Wrote {name}.")


COMMANDS = {
    "rewind": Command("[N] [--force]", "take talk and files back to before your Nth last message", _rewind),
    "resume": Command("[TEXT|ID]", "search the saved sessions, and go on with one", _resume),
    "clear": Command("", "start a new conversation", _clear),
    "thinking": Command("", "show the last reply's thinking", _thinking),
    "copy": Command("", "copy the last reply", _copy),
    "export": Command("FILE", "write the conversation as Markdown", _export),
    "help": Command("", "list the commands and keys", _help),
    "exit": Command("", "leave", lambda surface, _: surface.leave()),
}
ALIASES = {"quit": "exit"}
