"""The commands: wiring, nothing else. Each imports only what it needs, for a quick start."""

import inspect
import os
import sys
import time
from collections.abc import Callable
from inspect import Parameter
from typing import Annotated, Any, get_args

import typer
from typer import Argument, Context, Option
from typer.core import TyperGroup

from copilot import __version__
from copilot.errors import ExitCode, UsageError
from copilot.frontends.converse import converse
from copilot.frontends.options import OF_AGENT, OF_ASK, OF_CONVERSATION, OF_FIND, OF_MODEL, Options
from copilot.system import signals
from copilot.text import printable

_EXAMPLES = """\b
Examples:
  copilot
  copilot "give me a tour of this project"
  copilot ask "where is the retry limit set?"
  copilot find "uploads get the wrong permissions"
  git diff --staged | copilot ask "write the commit message" | git commit -F -
  copilot ask --diff "rename load_cfg to load_config" | git apply
  copilot ask --yes --check "pytest -q" "fix the failing test\""""
_FIRST_MESSAGE = "first-message"  # the hidden command that words which name no other go to

Words = Annotated[list[str] | None, Argument(metavar="TEXT...", show_default=False)]
_Action = Callable[..., int | None]


class _Commands(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in self.commands and not args[0].startswith("-"):
            return _FIRST_MESSAGE, self.commands[_FIRST_MESSAGE], args
        return super().resolve_command(ctx, args)


# Plain help, since rich's would be imported by every run.
app = typer.Typer(cls=_Commands, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]})
host_app = typer.Typer(help="The background process that holds litellm.", rich_markup_mode=None)
app.add_typer(host_app, name="host")


def _taking(*names: str) -> Callable[[_Action], _Action]:
    """Give a command these options. It gets them as one `Options`, whether they came before its name or after."""

    def decorate(action: _Action) -> _Action:
        _, *own = inspect.signature(action).parameters.values()  # those after `options`

        def command(context: Context, **given: Any) -> None:
            before = context.parent.params if context.parent else {}
            pairs = [*before.items(), *given.items()]
            options = {name: value for name, value in pairs if name in Options._fields and _is_given(value)}
            given["context"] = context
            code = action(Options(**options), **{parameter.name: given[parameter.name] for parameter in own})
            if code is not None:
                raise typer.Exit(code)

        # typer learns a command's options from its signature.
        vars(command)["__signature__"] = _signature(own, names)
        command.__annotations__, command.__name__, command.__doc__ = {}, action.__name__, action.__doc__
        return command

    return decorate


def _signature(own: list[Parameter], option_names: tuple[str, ...]) -> inspect.Signature:
    keyword = Parameter.KEYWORD_ONLY
    parameters = [Parameter("context", keyword, annotation=Context)]
    parameters += [parameter.replace(kind=keyword) for parameter in own if parameter.name != "context"]
    parameters += [
        Parameter(name, keyword, default=Options._field_defaults[name], annotation=_for_typer(hint))
        for name, hint in Options.__annotations__.items()
        if name in option_names
    ]
    return inspect.Signature(parameters)


def _for_typer(hint: Any) -> Any:
    kind, flag = get_args(hint)
    return Annotated[kind, Option(*flag.names, metavar=flag.value_name, help=flag.help)]


def _is_given(value: object) -> bool:
    return value is not False and value not in (None, (), [])


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"copilot {__version__}")
        raise typer.Exit


@app.callback(invoke_without_command=True, epilog=_EXAMPLES, subcommand_metavar='["FIRST MESSAGE" | COMMAND ...]')
@_taking(*OF_CONVERSATION)
def main(
    options: Options,
    context: Context,
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> int | None:
    """A coding copilot that cannot run commands, leave the project, read secrets, or write without your yes.

    With no command, it opens a conversation about the current directory.
    """
    return None if context.invoked_subcommand else converse(options, [])


@app.command(_FIRST_MESSAGE, hidden=True)
@_taking(*OF_CONVERSATION)
def first_message(options: Options, words: Words = None) -> int:
    if words and len(words) == 1 and words[0].isascii() and words[0].replace("-", "").isalnum():
        raise UsageError(_unknown_command(words[0]))
    return converse(options, words or [])


def _unknown_command(word: str) -> str:
    from difflib import get_close_matches

    names = [
        command.callback.__name__ for command in app.registered_commands if command.callback and not command.hidden
    ]
    near = get_close_matches(word, [*names, "host"], 1)
    cure = f"Did you mean `{near[0]}`?" if near else "A first message needs more than one word; see `copilot --help`."
    return f"There is no command {word}. {cure}"


@app.command(epilog=_EXAMPLES)
@_taking(*OF_ASK)
def ask(options: Options, words: Words = None) -> int:
    """Run one turn, print the answer and exit. Piped input is added to the text."""
    from copilot.frontends.script.ask import ask

    return ask(options, words or [])


@app.command()
@_taking(*OF_FIND)
def find(options: Options, words: Words = None) -> int:
    """List the places in the code that a question or bug report is about, with no model."""
    from copilot.frontends.script.find import find

    return find(options, words or [])


@app.command()
@_taking("directory", "force")
def undo(options: Options) -> None:
    """Take back the last turn that edited this project."""
    from copilot.workspace.changes.undo import undo

    with signals.held_back():
        for path in undo(options.root, force=options.force):
            print(printable(f"Restored {path}"), flush=True)


@app.command()
@_taking("directory", "force")
def redo(options: Options) -> None:
    """Put back what the last undo took away."""
    from copilot.workspace.changes.undo import redo

    with signals.held_back():
        for path in redo(options.root, force=options.force):
            print(printable(f"Put back {path}"), flush=True)


@app.command()
@_taking("directory")
def sessions(options: Options) -> None:
    """List this project's saved sessions, the latest first."""
    from copilot.agent.sessions import summaries

    for session in summaries(options.root):
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(session.modified))
        print(printable(f"{session.id}  {when}  {session.title[:80]}"))


@app.command()
@_taking(*OF_MODEL)
def models(options: Options, words: Words = None) -> int:
    """List the models that your keys reach and that call tools, with window and price."""
    from copilot.frontends.script.models import list_models

    return list_models(options.settings, " ".join(words or ()))


@app.command()
@_taking(*OF_AGENT)
def acp(options: Options) -> int:
    """Serve an editor through the Agent Client Protocol, on stdio."""
    from copilot.frontends.editor.server import serve

    return serve(options)


@app.command()
@_taking(*OF_MODEL, "directory")
def doctor(options: Options) -> None:
    """Say which model would be used and why, and try a real tool call."""
    from copilot.frontends.script.doctor import report

    for line in report(options.settings, options.root):
        print(printable(line), flush=True)


@host_app.command()
def status() -> None:
    """List the running hosts."""
    from copilot.model.host import registry

    lines = [f"Host {host.pid} is running at {host.socket}" for host in registry.running()]
    print("\n".join(lines) or "No host is running.")


@host_app.command()
def stop() -> None:
    """End every host."""
    from copilot.model.host import registry

    registry.stop(running := registry.running())
    print("\n".join(f"Stopped host {host.pid}" for host in running) or "No host is running.")


def dispatch(arguments: list[str]) -> int:
    """Run the command that `arguments` name, and return its exit code."""
    command = typer.main.get_command(app)
    name = "copilot" if sys.argv[0].endswith(".py") else os.path.basename(sys.argv[0])
    try:
        if f"_{name.replace('-', '_').upper()}_COMPLETE" in os.environ:
            command.main(arguments, name)
        # Not `command.main`, which turns a closed pipe into exit 1.
        with command.make_context(name, list(arguments)) as context:
            command.invoke(context)
    except typer.Exit as end:
        return end.exit_code
    except SystemExit as end:
        return end.code if isinstance(end.code, int) else 0
    except typer.TyperException as error:
        raise UsageError(_with_cure(error, name)) from None
    return ExitCode.OK


def _with_cure(error: typer.TyperException, program: str) -> str:
    option = getattr(error, "option_name", None)
    flags = [get_args(Options.__annotations__[field])[1] for field in OF_ASK if field not in OF_CONVERSATION]
    is_unknown = hasattr(error, "possibilities")  # typer does not export that error's class
    if is_unknown and any(option in flag.names for flag in flags):
        return f"{option} does not go here. It can follow `ask`, as in `{program} ask {option} ...`."
    is_print_flag = option in ("-p", "--print", "--prompt")
    cure = f'For one turn, use `{program} ask "..."`' if is_print_flag else f"See `{program} --help`"
    return f"{error.format_message().rstrip('.')}. {cure}."
