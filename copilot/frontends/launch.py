"""From the options that were given to a conversation that is ready."""

from functools import partial

from copilot.agent import sessions
from copilot.conversation import Conversation, Setup
from copilot.events import Ask
from copilot.frontends.options import Options
from copilot.frontends.setup import open_model


def open_conversation(options: Options, ask: Ask, *, interactive: bool) -> Conversation:
    root, session_id = options.root, None
    if options.resume is not None:
        session_id = sessions.named(root, options.resume)
    elif options.latest:
        session_id = sessions.latest(root, interactive=interactive)
    opener = partial(open_model, quiet=options.quiet)
    setup = Setup(root, options.settings, ask, opener, options.added_folders, interactive, saves=not options.no_save)
    return Conversation(setup, session_id)
