"""A conversation as a front end uses it."""

import threading

import pytest

from copilot.config import settings_file
from copilot.context.prompt import Prompt
from copilot.errors import UsageError
from copilot.events import Checked, Decision, Done, Notice, Status, Steered, Text, ToolCall, Verdict, Waiting
from copilot.model.client import HostedModel
from copilot.system.processes import Ran
from tests.conftest import turn, until
from tests.wires import Call, Reply

TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1C3"
LOOK = Reply(calls=[Call("list_dir")])


def edit(old, new):
    return Reply(calls=[Call("apply_patch", {"path": "a.txt", "old_text": old, "new_text": new})])


def cancelled_at(conversation, is_the_moment):
    for event in conversation.send(Prompt("go")):
        if is_the_moment(event):
            threading.Thread(target=conversation.cancel).start()
    return event


def test_it_writes_on_any_thread_after_the_injected_question(project):
    conversation = project.converse(project.serve([edit("", "new")]), lambda *_: Decision(Verdict.APPROVED))
    thread = threading.Thread(target=turn, args=(conversation,))
    thread.start()
    thread.join()
    assert project.files() == {"a.txt": b"new"}


def test_a_steering_message_joins_before_the_next_request(project):
    conversation = project.converse(provider := project.serve([LOOK]))
    events = []
    for event in conversation.send(Prompt("go")):
        events.append(event)
        if isinstance(event, ToolCall):
            conversation.steer(Prompt("mind the changelog"))
    assert provider.requests[1].body["messages"][-1] == {"role": "user", "content": "mind the changelog"}
    assert Steered("mind the changelog") in events


def test_a_steering_message_that_comes_too_late_is_handed_back(project):
    conversation = project.converse(project.serve())
    for event in conversation.send(Prompt("go")):
        if isinstance(event, Text):
            conversation.steer(Prompt("too late"))
    assert [prompt.text for prompt in conversation.take_queued()] == ["too late"]


def test_cancelling_closes_the_stream_and_keeps_the_reply_so_far(project):
    conversation = project.converse(provider := project.serve([Reply("First, rename it. Then", hang_after=2)]))
    done = cancelled_at(conversation, lambda event: isinstance(event, Text))
    assert (done.interrupted, done.exit_code) == (True, 130)
    assert provider.client_left.wait(30)
    turn(conversation)
    assert "First, rename it." in provider.requests[1]


def test_cancelling_ends_the_wait_for_a_retry(project):
    conversation = project.converse(provider := project.serve([Reply("", status=429, headers={"Retry-After": "60"})]))
    assert cancelled_at(conversation, lambda _: provider.requests).interrupted
    assert len(provider.requests) == 1


def test_cancelling_ends_a_check(project):
    conversation = project.converse(project.serve([edit("", "x")]), yes=True, check="sleep 600")
    assert cancelled_at(conversation, lambda event: event == Waiting("Running sleep 600")).interrupted


def test_the_check_can_be_run_by_hand_and_the_model_hears_of_it(project):
    conversation = project.converse(provider := project.serve(), check="echo wanted-$((6*7)); false")
    *_, checked = conversation.run_check()
    assert isinstance(checked, Checked)
    assert (checked.passed, checked.output) == (False, "wanted-42\n")
    turn(conversation)
    assert "wanted-42" in provider.requests[0]


def test_a_commands_long_output_is_cut_and_that_is_told(project):
    conversation = project.converse(provider := project.serve())
    assert conversation.note_command("make", Ran(True, "exited with 0", "a line\n" * 9000 + "the end\n"))
    turn(conversation)
    assert "the end" in provider.requests[0]
    assert provider.requests[0].size < 30_000


def test_a_supplied_secret_comes_back_in_the_streamed_answer(project):
    def echo(request):
        return Reply(request.body["messages"][-1]["content"].rpartition("repeat ")[2], piece=3)

    conversation = project.converse(provider := project.serve(echo))
    events = turn(conversation, f"repeat {TOKEN} twice")
    assert TOKEN not in provider.requests[0]
    assert "".join(event.text for event in events if isinstance(event, Text)) == f"{TOKEN} twice"
    assert events[-1].answer == f"{TOKEN} twice"
    assert Notice("Masked 1 secret.") in events


def test_masking_can_be_turned_off_by_the_user(project):
    turn(project.converse(provider := project.serve(), mask_secrets=False), TOKEN)
    assert TOKEN in provider.requests[0]


def test_rewinding_takes_back_talk_and_files_of_several_turns(project):
    provider = project.serve([edit("", "1"), Reply("ok"), edit("1", "2"), Reply("ok"), Reply("ok"), edit("2", "3")])
    conversation = project.converse(provider, yes=True)
    for text in ("zebra", "walrus", "heron", "otter"):
        turn(conversation, text)
    assert conversation.rewind(3) == ("walrus", ["a.txt"])
    assert project.files() == {"a.txt": b"1"}
    conversation.close()
    request = project.ask([], "-c").requests[0]
    assert [animal in request for animal in ("zebra", "walrus", "otter")] == [True, False, False]


def test_rewinding_further_than_the_start_is_refused(project):
    with pytest.raises(UsageError, match="0 messages"):
        project.converse(project.serve()).rewind(1)


def test_compacting_takes_a_focus(project):
    conversation = project.converse(provider := project.serve([Reply("words " * 500), Reply("the gist")]))
    turn(conversation)
    list(conversation.compact("the parser"))
    turn(conversation)
    assert "the parser" in provider.requests[1].body["messages"][0]["content"]
    assert "the gist" in provider.requests[2]
    assert "words words" not in provider.requests[2]


def test_usage_adds_up_over_turns_and_a_new_conversation(project):
    conversation = project.converse(project.serve())
    spent = [turn(conversation)[-1].usage.input_tokens for _ in range(2)]
    conversation.clear()
    spent.append(turn(conversation)[-1].usage.input_tokens)
    assert conversation.meter.usage.input_tokens == sum(spent)


def test_a_failed_switch_leaves_the_model_in_place(project):
    conversation = project.converse(project.serve())
    with pytest.raises(UsageError):
        conversation.switch_model("local/missing.gguf")
    assert turn(conversation)[-1].status is Status.OK


def test_a_request_that_can_never_fit_does_not_stay_in_the_conversation(project):
    provider = project.serve(lambda r: Reply("prompt is too long", status=400) if r.size > 20_000 else Reply("fine"))
    conversation = project.converse(provider)
    assert turn(conversation, "word " * 9000)[-1].exit_code == 2
    sent = len(provider.requests)
    assert turn(conversation)[-1].answer == "fine"
    assert len(provider.requests) == sent + 1


def test_the_window_is_known_only_once_the_model_is_ready(project):
    conversation = project.converse(project.serve(), context_window=5000)
    assert conversation.meter.window is None
    threading.Thread(target=conversation.warm).start()
    until(lambda: conversation.meter.window == 5000)
    assert isinstance(turn(conversation)[-1], Done)


def test_cancelling_ends_the_wait_for_the_model_to_get_ready(project, monkeypatch):
    conversation = project.converse(project.serve())
    monkeypatch.setattr(HostedModel, "fetch_traits", lambda _, cancel: cancel.sleep(999))
    (waiting := threading.Thread(target=conversation.warm, daemon=True)).start()
    conversation.cancel()
    until(lambda: not waiting.is_alive(), 20)


def test_a_mode_that_is_set_during_a_switch_stays(project, monkeypatch):
    conversation = project.converse(project.serve(), yes=True)
    monkeypatch.setattr(HostedModel, "fetch_traits", lambda *_: conversation.set_mode(read_only=True, yes=False))
    conversation.switch_model("openai/other")
    assert (conversation.settings.read_only, conversation.settings.yes) == (True, False)


@pytest.mark.parametrize("mode", [{"yes": False}, {"read_only": True}])
def test_leaving_the_yes_mode_counts_at_once(project, mode):
    conversation = project.converse(project.serve([edit("", "x")]), yes=True)
    for event in conversation.send(Prompt("go")):
        if isinstance(event, ToolCall):
            conversation.set_mode(**mode)
    assert project.files() == {}


def test_a_profile_that_masks_does_so_for_what_was_said_before(project):
    project.write({settings_file(): "[profiles.open]\nmask_secrets = false\n[profiles.work]\nmax_steps = 9"})
    conversation = project.converse(provider := project.serve(), profile="open")
    turn(conversation, TOKEN)
    conversation.switch_model("work")
    turn(conversation, f"again {TOKEN}")
    assert [TOKEN in request for request in provider.requests] == [True, False]


def test_the_key_of_a_profile_is_masked_after_a_switch_to_it(project, monkeypatch):
    monkeypatch.setenv("GATEWAY", key := "correcthorsebatterystaple")
    project.write({settings_file(): '[profiles.work]\napi_key_env = "GATEWAY"'})
    conversation = project.converse(provider := project.serve())
    conversation.switch_model("work")
    turn(conversation, f"try {key}")
    assert key not in provider.requests[0]


def test_rewinding_past_an_undo_leaves_a_warning_of_it(project):
    conversation = project.converse(provider := project.serve([edit("", "1")]), yes=True)
    for text in ("zebra", "walrus"):
        turn(conversation, text)
    conversation.undo()
    conversation.rewind(1)
    turn(conversation)
    assert "undone your edits" in provider.requests[-1].body["messages"][-1]["content"]
