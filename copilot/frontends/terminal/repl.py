"""The interactive session. The main thread keeps the prompt live, and another works through what it sends."""

import asyncio
import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from copilot.cancel import CancelToken
from copilot.context.prompt import Prompt
from copilot.errors import ExitCode, Interrupted, UsageError
from copilot.events import Decision, Done, Event, Proposal, Status, Steered, Waiting
from copilot.failures import as_failure
from copilot.folders import project_state
from copilot.frontends import commands
from copilot.frontends.launch import open_conversation
from copilot.frontends.options import Options
from copilot.frontends.terminal import repl_commands
from copilot.frontends.terminal.completion import PathIndex, PromptCompleter
from copilot.frontends.terminal.display import Display
from copilot.frontends.terminal.draft import Draft, Entry, PromptHistory, as_text
from copilot.frontends.terminal.editor import Editor
from copilot.frontends.terminal.inbox import Inbox
from copilot.frontends.terminal.mentions import Attached, with_mentions
from copilot.frontends.terminal.transcript import replay
from copilot.model.local import is_local
from copilot.system import signals
from copilot.text import printable, shorten
from copilot.turn import TurnOptions

if TYPE_CHECKING:
    from copilot.frontends.terminal.view import TerminalView

_LONG_TURN_SECONDS = 5  # after which the user may have looked away
_SETTLE_SECONDS = 0.2  # in which the first keys have the processor to themselves
_POLL_SECONDS = 0.02
_LEAVE_SECONDS = 3  # for cancelled work to end
_TIDY_SECONDS = 1  # the same, once the screen is gone
_SWITCH_SECONDS = 0.0005  # Python's 5 ms, waited for at each system call, would make a key lag while a reply renders


class Repl:
    def __init__(self, options: Options) -> None:
        self._attached = Prompt("").with_files(options.attachments, options.root)  # goes with the first turn
        self._conversation = open_conversation(options, self._ask, interactive=True)
        workspace = self._conversation.workspace
        self._index = PathIndex(workspace)
        self._completer = PromptCompleter(workspace, self._index)
        self._offer_commands(commands.COMMANDS)
        history = PromptHistory(project_state(workspace.root, "prompts"), workspace.masker.mask)
        self._display = Display(sys.stdin, sys.stdout)
        self._editor = Editor(self._display, Draft(history, self._completer), self)
        self._inbox = Inbox(self._conversation, self._as_message)
        self._is_warm = threading.Event()
        self._indexing: asyncio.Task[None] | None = None
        self._exit_code: int = ExitCode.OK

    @cached_property
    def _view(self) -> "TerminalView":
        from copilot.frontends.terminal.view import TerminalView

        return TerminalView(canvas=self._display)

    def run(self, first_message: str) -> int:
        sys.setswitchinterval(_SWITCH_SECONDS)
        for remark in self._conversation.take_remarks():
            self._display.write(printable(remark) + "\n")
        if self._conversation.messages:
            replay(self._conversation.messages, self._view)
        if first_message:
            # A script may have made it from outside text, so it runs no shell.
            text = as_text(first_message) if first_message.startswith("!") else first_message
            self._inbox.put(Entry(text, text))
        signals.call_on_stop(self._stop)
        try:
            self._display.run(self._work)
        finally:  # if the terminal has closed, a check or a write may still be under way
            self._inbox.close()
            self._inbox.wait_until_idle(_TIDY_SECONDS)
        self._editor.draft.take()  # into the history, if a signal ended the run
        self._conversation.close()
        if self._conversation.is_saved:
            with contextlib.suppress(OSError):
                print(f"\nTo go on: copilot --resume {self._conversation.session_id}", flush=True)
        return self._exit_code

    def _stop(self, reason: Interrupted) -> None:
        self._exit_code = reason.exit_code
        self._display.soon(self.leave)

    # What the editor calls.

    @property
    def is_busy(self) -> bool:
        return self._inbox.is_busy

    @property
    def queued(self) -> Sequence[Entry]:
        return self._inbox.queued

    def status(self) -> str:
        meter, settings = self._conversation.meter, self._conversation.settings
        parts = [shorten(meter.model, 40)]
        if meter.window:
            parts.append(f"{meter.tokens / meter.window:.0%} of {meter.window // 1000}k")
        parts.append("cost unknown" if meter.usage.cost_usd is None else f"${meter.usage.cost_usd:.2f}")
        mode = ["read-only"] if settings.read_only else ["edits unasked"] if settings.writes_unasked else []
        # What matters most comes first, as a narrow terminal cuts the end.
        return " · ".join(["Esc stops", *mode, *parts] if self.is_busy else [*mode, *parts, "/help"])

    def submit(self, entry: Entry) -> None:
        self._inbox.put(entry)

    def interrupt(self) -> None:
        self._editor.draft.put_back(self._inbox.interrupt())

    def leave(self) -> None:
        self._inbox.close()
        self._display.close(_LEAVE_SECONDS)

    # The working thread.

    def _work(self) -> None:
        conversation = self._conversation
        threading.Thread(target=self._warm, daemon=True).start()
        self._inbox.wait(_SETTLE_SECONDS)
        available, faults = commands.available(conversation)
        self._offer_commands(available)
        view = self._view  # loaded now, while the user types
        for fault in faults:
            view.say(fault)
        self._display.soon(self._start_indexing)
        while entry := self._inbox.wait():
            view.echo(entry.shown)
            try:
                self._handle(entry)
            except Exception as error:
                view.say(str(as_failure(error)), "dim" if isinstance(error, Interrupted) else "red")
            view.pause()
            self._inbox.finish()
            self._display.soon(self._start_indexing)

    def _warm(self) -> None:
        self._conversation.warm()
        self._is_warm.set()
        self._display.app.invalidate()  # the status line now knows the window

    def _offer_commands(self, shared: dict[str, commands.Command]) -> None:
        every = shared | repl_commands.COMMANDS
        self._completer.commands = {name: command.meaning for name, command in every.items()}

    def _handle(self, entry: Entry) -> None:
        surface = repl_commands.Surface(self._conversation, self._editor, self._view, self._inbox.cancel, self.leave)
        invoked = self._invocation(entry)
        if entry.text.startswith("!"):
            repl_commands.run_shell(surface, entry)
        elif not invoked:
            self._turn(entry, self._attached._replace(text=entry.message), TurnOptions())
        elif own := repl_commands.COMMANDS.get(repl_commands.ALIASES.get(invoked.name, invoked.name)):
            own.run(surface, invoked.arguments)
        elif invoked.name in commands.COMMANDS and (action := commands.COMMANDS[invoked.name].run):
            downloads = invoked.name == "model" and is_local(invoked.arguments)  # with a progress bar of its own
            with self._display.lent() if downloads else contextlib.nullcontext():
                self._play(action(self._conversation, invoked.arguments))
        else:
            self._turn_of_command(entry, invoked.name)

    def _invocation(self, entry: Entry) -> commands.Invocation | None:
        """None also for a sentence that starts with a path, such as `/tmp is full`."""
        invoked = commands.invocation(entry.text) if entry.text.startswith("/") else None
        if invoked and invoked.arguments and invoked.name not in self._completer.commands:
            return None if os.path.exists(f"/{invoked.name}") else invoked
        return invoked

    def _as_message(self, entry: Entry) -> Attached | None:
        if entry.text.startswith("!") or self._invocation(entry):
            return None
        message = with_mentions(Prompt(entry.message), entry, self._conversation, self._index)
        window = self._conversation.meter.window
        # Only a turn of its own can refuse a message that does not fit.
        return None if window and message.prompt.tokens > window // 2 else message

    def _turn_of_command(self, entry: Entry, name: str) -> None:
        typed = self._attached._replace(text=entry.text)
        prompt, options = commands.as_turn(self._conversation, typed, TurnOptions())
        if prompt == typed:
            from difflib import get_close_matches

            near = get_close_matches(name, self._completer.commands, 1)
            cure = f"Did you mean /{near[0]}?" if near else "/help lists them, and a space before it makes it text."
            raise UsageError(f"There is no command /{name}. {cure}")
        done = self._turn(entry, prompt, options)
        is_planned = name == "plan" and done and done.status is Status.OK
        if is_planned and not self._inbox.queued and not self._conversation.settings.read_only:
            self._offer_to_go_ahead()

    def _offer_to_go_ahead(self) -> None:
        from copilot.frontends.terminal.approval import NO, YES, keyword_of

        self._display.write("\n")
        answer = self._editor.ask("Go ahead with the plan? [y/N] ", "or write your next message", self._inbox.cancel)
        if keyword_of(answer) in YES:
            self._inbox.put(Entry(commands.GO_AHEAD, commands.GO_AHEAD))
        elif answer and keyword_of(answer) not in NO:
            self._inbox.put(answer)

    def _turn(self, entry: Entry, prompt: Prompt, options: TurnOptions) -> Done | None:
        while "@" in entry.text and not self._is_warm.is_set():  # what can be attached depends on the model
            self._view.show(Waiting("Starting"))
            self._inbox.cancel.sleep(_POLL_SECONDS)
        prompt, notes = with_mentions(prompt, entry, self._conversation, self._index)
        for note in notes:
            self._view.say(note)
        self._attached = Prompt("")
        self._inbox.begin_turn()
        try:
            return self._play(self._conversation.send(prompt, options))
        finally:
            self._inbox.end_turn()

    def _play(self, events: Iterable[Event]) -> Done | None:
        started, done = time.monotonic(), None
        for event in events:
            if isinstance(event, Steered):
                entry, notes = self._inbox.take_joined()
                self._view.echo(entry.shown)
                for note in notes:
                    self._view.say(note)
            else:
                self._view.show(event)
                done = event if isinstance(event, Done) else None
        self._view.pause()
        if time.monotonic() - started > _LONG_TURN_SECONDS and not self._inbox.cancel.is_cancelled:
            self._display.write("\a")
        return done

    def _ask(self, proposal: Proposal, cancel: CancelToken) -> Decision:
        from copilot.frontends.terminal.approval import Approval

        self._view.pause()
        return Approval(self._editor, proposal, cancel).decide()

    # Between keys, on the main thread.

    def _start_indexing(self) -> None:
        if self._indexing:
            self._indexing.cancel()
        self._index.forget()
        self._indexing = self._display.app.create_background_task(self._index_files())

    async def _index_files(self) -> None:
        """Get to know a large project while the user types, so that `@` finds any file at once."""
        while not self.is_busy and self._index.learn():
            await asyncio.sleep(0)
        buffer = self._editor.draft.buffer
        is_choosing = buffer.complete_state and buffer.complete_state.current_completion
        if buffer.document.get_word_before_cursor(WORD=True).startswith("@") and not is_choosing:
            buffer.complete_state = None
            buffer.start_completion()
