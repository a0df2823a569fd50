"""The slash commands that the REPL and editors share. Each only calls the conversation, and yields events."""

import re
from collections.abc import Callable, Iterator

from copilot.context import commands as custom
from copilot.context.prompt import Prompt
from copilot.conversation import Conversation
from copilot.errors import Refusal, UsageError
from copilot.events import Event, Notice
from copilot.named_tuple import NamedTuple
from copilot.turn import TurnOptions

PLAN = (
    "Plan the following, but change nothing yet. Read what you need, then give short numbered steps that name the "
    "files and functions, and any question that I must settle first.\n\n{}"
)
GO_AHEAD = "Go ahead with the plan."
_REVIEW = (
    "Review the changes in the diff above. If it is cut, read_file with its attributes gives the rest. Read the code "
    "round them as you need to. Lead with the findings, the gravest first, each with path:line and what goes wrong. "
    "If there are none, say so."
)
_COMMAND = re.compile(r"/([\w.:-]+)(?:\s+(.*))?", re.DOTALL)


class Invocation(NamedTuple):
    name: str
    arguments: str


class Command(NamedTuple):
    hint: str  # what it takes
    meaning: str
    run: Callable[[Conversation, str], Iterator[Event]] | None = None  # None: it is a turn, which `as_turn` makes


def invocation(text: str) -> Invocation | None:
    found = _COMMAND.fullmatch(text.strip())
    return Invocation(found[1], found[2] or "") if found else None


def takes_no_attachments(text: str) -> bool:
    """Whether `text` is a command whose arguments are no words for the model."""
    invoked = invocation(text)
    return invoked is not None and invoked.name in COMMANDS and invoked.name != "plan"


def available(conversation: Conversation) -> tuple[dict[str, Command], list[str]]:
    """These commands, then the team's own and the skills. Also a line for each file that was skipped."""
    recipes, faults = custom.commands(conversation.workspace)
    own = {name: Command("[ARGUMENTS]", recipe.description) for name, recipe in recipes.items() if name not in BUILT_IN}
    return COMMANDS | own, list(faults.values())


def run(conversation: Conversation, prompt: Prompt) -> Iterator[Event]:
    """What the user typed, be it a command or a message. A command that fails raises `CopilotError`."""
    invoked = invocation(prompt.text)
    if invoked and invoked.name in COMMANDS and (action := COMMANDS[invoked.name].run):
        yield from action(conversation, invoked.arguments)
    else:
        yield from conversation.send(*as_turn(conversation, prompt, TurnOptions()))


def as_turn(conversation: Conversation, prompt: Prompt, options: TurnOptions) -> tuple[Prompt, TurnOptions]:
    """`prompt`, or the one that it stands for if it is `/plan`, `/review`, a team's command or a skill."""
    invoked = invocation(prompt.text)
    if not invoked:
        return prompt, options
    name, arguments = invoked
    expanded = prompt._replace(typed=prompt.text)
    if name == "plan":
        if not arguments:
            raise UsageError("Say what to plan: /plan TEXT.")
        return expanded._replace(text=PLAN.format(arguments)), options._replace(read_only=True)
    if name == "review":
        return _review(conversation, expanded, base=arguments), options._replace(read_only=True)
    if name in BUILT_IN:
        if arguments:  # it may be a sentence, such as "/help returns 404"
            return prompt, options
        # Sent as text, it might get an answer that claims it was done.
        raise UsageError(f"/{name} works only in the REPL" + (" and in editors." if name in COMMANDS else "."))
    recipes, faults = custom.commands(conversation.workspace)
    if name in recipes:
        return expanded._replace(text=recipes[name].filled(arguments)), options
    if name in faults:
        raise UsageError(faults[name])
    return prompt, options


def _review(conversation: Conversation, prompt: Prompt, base: str) -> Prompt:
    view = {"path": ".", "git": "diff"} | ({"revision": base} if base else {})
    try:
        diff = conversation.look("read_file", **view).content
    except Refusal as refusal:
        raise UsageError(f"Cannot review: {refusal}") from None
    has_changes = "\n" in diff.strip()  # an empty diff is only its heading, which says what was compared
    if not (has_changes or prompt.attached):
        cure = "" if base else " For committed changes, name their base: /review BASE."
        raise UsageError(f"There is nothing to review. {diff.strip()}{cure}")
    return prompt._replace(text=_REVIEW).with_text("diff", diff, **view)


def _model(conversation: Conversation, arguments: str) -> Iterator[Event]:
    if arguments:
        name, *api_base = arguments.split(maxsplit=1)
        conversation.switch_model(name, *api_base)
        yield from map(Notice, conversation.take_remarks())
    conversation.warm()
    model, window, *_ = conversation.meter
    yield Notice(f"The model is {model}, with a window of {window:,} tokens." if window else f"The model is {model}.")


def _undo(conversation: Conversation, arguments: str) -> Iterator[Event]:
    yield Notice(f"Restored {', '.join(conversation.undo(force=_is_forced(arguments)))}.")


def _redo(conversation: Conversation, arguments: str) -> Iterator[Event]:
    yield Notice(f"Put back {', '.join(conversation.redo(force=_is_forced(arguments)))}.")


def _is_forced(arguments: str) -> bool:
    if arguments not in ("", "--force"):
        raise UsageError("This takes nothing, or --force.")
    return bool(arguments)


def _diff(conversation: Conversation, _: str) -> Iterator[Event]:
    changes = conversation.changes()
    yield changes if changes.files else Notice("This conversation has changed nothing.")


def _cost(conversation: Conversation, _: str) -> Iterator[Event]:
    tokens_in, cached, tokens_out, cost = conversation.meter.usage
    price = "The price is unknown" if cost is None else f"${cost:.4f}"
    yield Notice(f"{tokens_in:,} tokens in ({cached:,} cached), {tokens_out:,} out. {price}.")


def _read_only(conversation: Conversation, arguments: str) -> Iterator[Event]:
    conversation.set_mode(read_only=(on := _switched(arguments, was_on=conversation.settings.read_only)))
    yield Notice("Read-only: the model cannot edit." if on else "The model can propose edits.")


def _yes(conversation: Conversation, arguments: str) -> Iterator[Event]:
    conversation.set_mode(yes=(on := _switched(arguments, was_on=conversation.settings.yes)))
    yield Notice("Edits are written without asking." if on else "Edits wait for your y/N.")


def _switched(arguments: str, *, was_on: bool) -> bool:
    if arguments not in ("", "on", "off"):
        raise UsageError("Say on, off, or nothing to switch.")
    return arguments == "on" if arguments else not was_on


def _check(conversation: Conversation, arguments: str) -> Iterator[Event]:
    if not arguments:
        yield from conversation.run_check()
    elif arguments == "off":
        conversation.set_check(None)
        yield Notice("Nothing runs after edits.")
    else:
        conversation.set_check(arguments)
        yield Notice("That runs after edits, on code that the model wrote. /check alone runs it now.")


COMMANDS = {
    "plan": Command("TEXT", "have the model read and plan, with edits off"),
    "review": Command("[BASE]", "review the uncommitted changes, or all since the fork from BASE"),
    "check": Command("[COMMAND|off]", "set the command that runs after edits, or run it now", _check),
    "diff": Command("", "show all that this conversation has changed", _diff),
    "undo": Command("[--force]", "take back this conversation's last edits", _undo),
    "redo": Command("[--force]", "put them back", _redo),
    "model": Command("[NAME [API_BASE]]", "show the model, or switch to another or to a profile", _model),
    "compact": Command("[FOCUS]", "summarise the conversation to free the window", Conversation.compact),
    "cost": Command("", "show tokens and cost", _cost),
    "read-only": Command("[on|off]", "switch editing off or on", _read_only),
    "yes": Command("[on|off]", "write edits without asking, or ask again", _yes),
}
# With those that only the REPL has. No file can take one of these names.
BUILT_IN = {*COMMANDS, "help", "clear", "exit", "quit", "resume", "rewind", "thinking", "copy", "export"}
