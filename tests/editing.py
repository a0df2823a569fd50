"""A conversation in this process, with a scripted model and a scripted user."""

import json
from typing import NamedTuple

from copilot.config import Settings
from copilot.context.prompt import Prompt
from copilot.conversation import Conversation, Setup
from copilot.events import Decision, Done, ToolResult, Usage, Verdict
from copilot.model.protocol import RawCall, Reply, Traits

YES = Decision(Verdict.APPROVED)
NO = Decision(Verdict.DECLINED)


def replace(path, old, new):
    return {"path": path, "old_text": old, "new_text": new}


def envelope(*lines):
    return {"patch": "\n".join(["*** Begin Patch", *lines, "*** End Patch"])}


class PatchingModel:
    name = "scripted"
    known_traits = Traits(window=200_000)

    def __init__(self):
        self.replies, self.requests = [], []

    def start(self):
        pass

    def fetch_traits(self, cancel):
        return self.known_traits

    def stream(self, request, cancel):
        self.requests.append(request)
        patches = self.replies.pop(0) if self.replies else []
        if callable(patches):
            patches = patches()
        number = len(self.requests)
        calls = [RawCall(f"call{number}x{n}", "apply_patch", json.dumps(patch)) for n, patch in enumerate(patches)]
        yield from ()
        return Reply("" if calls else "Finished.", calls, {}, False, Usage())


class Turn(NamedTuple):
    events: list
    results: list[ToolResult]
    done: Done


class Editing:
    def __init__(self, root, unsaved_text=None, **settings):
        self.model = PatchingModel()
        self.answers, self.questions = [], []
        setup = Setup(root, Settings(**settings), self._ask, lambda *_: (self.model, []), unsaved_text=unsaved_text)
        self.conversation = Conversation(setup)

    def _ask(self, proposal, cancel):
        self.questions.append(proposal)
        answer = self.answers.pop(0)
        return answer(proposal) if callable(answer) else answer

    def turn(self, *replies, answers=None):
        """Each reply is a list of patches, or a function that gives one. The user says yes, unless `answers` differ."""
        self.model.replies = list(replies)
        self.answers = [YES] * len(replies) if answers is None else list(answers)
        events = list(self.conversation.send(Prompt("go")))
        return Turn(events, [event for event in events if isinstance(event, ToolResult)], events[-1])
