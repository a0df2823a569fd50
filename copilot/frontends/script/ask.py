"""`copilot ask`: one turn, with each stream carrying only what a script expects of it."""

import contextlib
import os
import sys

from copilot.cancel import CancelToken
from copilot.context.prompt import Prompt
from copilot.errors import UsageError
from copilot.events import Decision, Done, Proposal
from copilot.frontends.launch import open_conversation
from copilot.frontends.options import Options
from copilot.frontends.script.plain import EventsView, Output, PlainView, conclude
from copilot.frontends.script.stdin import read_stdin
from copilot.frontends.view import View
from copilot.model.protocol import ANY, AUTO, NONE
from copilot.system import signals
from copilot.tools import NAMES, PATCH_TOOL
from copilot.turn import TurnOptions

_NO_PROMPT = 'There is no prompt. Write it after the command, as in copilot ask "...", or pipe it in.'


def ask(options: Options, words: list[str]) -> int:
    turn_options = _turn_options(options)
    prompt = Prompt(" ".join(words).strip()).with_files(options.attachments, options.root)
    has_stdin = not (options.no_stdin or os.isatty(0))
    if not (prompt.text or has_stdin):
        raise UsageError(_NO_PROMPT)
    output = Output(options.json, options.events, options.diff, bool(options.schema), options.extract, options.quiet)
    output = output._replace(rendered=os.isatty(1) and not any(output))
    view = _view(output)

    def ask_user(proposal: Proposal, cancel: CancelToken) -> Decision:
        from copilot.frontends.terminal.question import ask_about

        view.pause()
        return ask_about(proposal, cancel)

    conversation = open_conversation(options, ask_user, interactive=False)
    is_command = prompt.text.startswith("/")  # piped text never is
    if has_stdin:  # only now, so that the host starts while the program before us in the pipeline works
        prompt = _with_stdin(prompt, quiet=options.quiet)
    if is_command:
        from copilot.frontends.commands import as_turn

        prompt, turn_options = as_turn(conversation, prompt, turn_options)
    signals.call_on_stop(conversation.cancel)  # to the very end, so that a late signal adds no second outcome
    try:
        with contextlib.closing(conversation.send(prompt, turn_options)) as events:
            while not isinstance(event := next(events), Done):
                view.show(event)
    finally:
        view.pause()
    return conclude(event, output)


def _turn_options(options: Options) -> TurnOptions:
    read_only = options.settings.read_only
    if options.json and options.events:
        raise UsageError("Choose --json or --events. The last event has all the fields of --json.")
    if options.diff and (options.check or options.schema or read_only):
        raise UsageError("--diff writes nothing and prints a patch, so --check, --schema and --read-only do not fit.")
    if options.extract and (options.diff or options.schema):
        raise UsageError("-x takes a block out of the answer, so --diff and --schema do not fit.")
    choices = [AUTO, ANY, NONE, *(name for name in NAMES if not (read_only and name == PATCH_TOOL))]
    answer = None
    if options.schema:
        from copilot.tools.answer import NAME, AnswerTool

        answer = AnswerTool(options.path_of(options.schema))
        choices.append(NAME)
    choice = AUTO if options.tool_choice is None else options.tool_choice
    if choice not in choices:
        raise UsageError(f"--tool-choice must be one of {', '.join(choices)}, not {choice!r}.")
    is_piped = not (os.isatty(1) or options.diff or options.extract or options.schema)
    return TurnOptions(choice, answer, in_memory=options.diff, piped=is_piped)


def _with_stdin(prompt: Prompt, *, quiet: bool) -> Prompt:
    piped, encoding = read_stdin(quiet=quiet)
    if piped and not piped.isspace():
        return (
            prompt.with_text("stdin", piped, guessed_encoding=encoding) if prompt.text else prompt._replace(text=piped)
        )
    if not prompt.text:
        raise UsageError(_NO_PROMPT)
    return prompt


def _view(output: Output) -> View:
    plain = (EventsView if output.events else PlainView)(quiet=output.quiet)
    if not output.rendered:
        return plain
    from copilot.frontends.terminal.view import TerminalView

    return TerminalView(None if sys.stderr.isatty() else plain)
