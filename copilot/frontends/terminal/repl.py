"""The interactive session."""

import contextlib
import threading

from copilot.cancel import CancelToken
from copilot.context.prompt import Prompt
from copilot.errors import CopilotError
from copilot.events import Decision, Done, Proposal
from copilot.frontends import commands
from copilot.frontends.launch import open_conversation
from copilot.frontends.options import Options
from copilot.frontends.terminal.completion import PromptCompleter
from copilot.frontends.terminal.editor import Editor
from copilot.frontends.terminal.question import ask_about
from copilot.frontends.terminal.view import TerminalView
from copilot.system import signals


class Repl:
    def __init__(self, options: Options) -> None:
        self._view = TerminalView()
        self._conversation = open_conversation(options, self._ask, interactive=True)

    def _ask(self, proposal: Proposal, cancel: CancelToken) -> Decision:
        self._view.pause()
        return ask_about(proposal, cancel)

    def run(self, first_message: str) -> None:
        conversation = self._conversation
        threading.Thread(target=conversation.warm, daemon=True).start()
        meanings = {f"/{name}": command.meaning for name, command in commands.COMMANDS.items()}
        completer = PromptCompleter(conversation.workspace, meanings)
        editor = Editor(conversation.workspace.root, completer, lambda: conversation.meter.model)
        text = first_message
        with contextlib.suppress(EOFError):
            while text != "/exit":
                if text:
                    self._send(text)
                text = editor.read().strip()

    def _send(self, text: str) -> None:
        self._conversation.begin()
        try:
            with signals.calling_on_stop(self._conversation.cancel):
                for event in commands.run(self._conversation, Prompt(text)):
                    self._view.show(event)
                    if isinstance(event, Done) and event.error:
                        self._view.say(event.error, "red")
        except CopilotError as error:
            self._view.say(str(error), "red")
        self._view.end_turn()
