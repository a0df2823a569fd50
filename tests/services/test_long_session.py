"""One long session with each service, by that service's rules."""

import json

import pytest

from copilot.agent.messages import ToolMessage
from copilot.context.prompt import Prompt
from copilot.conversation import Conversation, Setup
from copilot.events import Decision, Status, Thinking, Verdict
from copilot.frontends.setup import open_model
from copilot.images import data_url
from copilot.tools.answer import AnswerTool
from copilot.turn import TurnOptions
from tests.services.conftest import settings_for
from tests.services.fake import KINDS
from tests.wires import Call, Reply

SCHEMA = {"type": "object", "properties": {"level": {"enum": [1, 2]}}, "required": ["level"]}
PICTURE = data_url(b"\x89PNG\r\n\x1a\n" + bytes(40))
THOUGHT = "Let me think about this for a while."


def calling(*calls, text="", **more):
    return Reply(text, [Call(name, arguments) for name, arguments in calls], [THOUGHT], **more)


def read(path):
    return "read_file", {"path": path}


class Session:
    def __init__(self, fake, root, session_id=None):
        self.fake = fake
        approve = lambda *_: Decision(Verdict.APPROVED)  # noqa: E731
        self.conversation = Conversation(Setup(root, settings_for(fake, max_steps=3), approve, open_model), session_id)

    def turn(self, *script, images=(), status=Status.OK, **options):
        self.fake.script[:] = script
        *self.events, done = self.conversation.send(Prompt("Go on. " * 40, images=images), TurnOptions(**options))
        assert not self.fake.faults, self.fake.faults[0]
        assert done.status is status, done.error
        assert not self.fake.script
        return done

    def switch(self, fake):
        self.fake = fake
        self.conversation.switch_model(fake.kind.model, fake.url)


@pytest.mark.parametrize("name", KINDS)
def test_a_long_session(name, serve, project, tmp_path):
    project.write({"a.py": "alpha = 1\n", "b.py": "beta = 2\n"})
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    fake, other = serve(name), serve("gemini" if name == "anthropic" else "anthropic")
    session = Session(fake, project.root)

    parallel = calling(read("a.py"), read("b.py"), text="Looking.", notes=["First this.", "Then that."])
    assert session.turn(parallel, Reply("Both read.", thoughts=[THOUGHT])).answer == "Both read."
    assert THOUGHT in "".join(event.text for event in session.events if isinstance(event, Thinking))
    assert "beta = 2" in fake.requests[-1]

    session.turn(Reply("A picture."), images=(PICTURE,))
    assert PICTURE.partition(",")[2] in fake.requests[-1]

    answer = AnswerTool(tmp_path / "schema.json")
    assert session.turn(Reply("In prose."), calling(("answer", {"level": 2})), answer=answer).data == {"level": 2}

    session.turn(calling(("grep", {"pattern": "alpha"})), Reply("Found."), tool_choice="grep")

    endless = [calling(("list_dir", {"depth": depth})) for depth in (1, 2, 3)]
    assert session.turn(*endless, Reply("So far."), status=Status.LIMIT).answer == "So far."

    session.conversation.set_mode(read_only=True)
    session.turn(calling(read("a.py")), Reply("Only read."))
    session.conversation.set_mode(read_only=False)

    session.switch(other)
    session.turn(calling(read("b.py")), Reply("From elsewhere.", thoughts=[THOUGHT]))
    assert not any(signature in other.requests[0] for signature in fake.given)
    session.switch(fake)
    session.turn(calling(("apply_patch", {"path": "a.py", "old_text": "1", "new_text": "3"})), Reply("Changed."))
    assert project.files()["a.py"] == b"alpha = 3\n"

    session.conversation.close()
    session = Session(fake, project.root, session.conversation.session_id)
    session.turn(calling(read("a.py")), Reply("Resumed.", thoughts=[THOUGHT]))
    assert "From elsewhere." in fake.requests[-1]

    fake.script[:] = [Reply("A summary of it all.")]
    list(session.conversation.compact())
    session.turn(calling(read("b.py")), Reply("Still here."))
    assert "A summary of it all." in fake.requests[-1]
    assert not any(message.failed for message in session.conversation.messages if isinstance(message, ToolMessage))
    session.conversation.close()
