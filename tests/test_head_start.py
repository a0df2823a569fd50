"""What a request shows unasked."""

import pytest

from copilot.cancel import CancelToken
from copilot.context.finding import corpus, ranking
from copilot.context.head_start import BUDGET, first_head_start
from copilot.context.prompt import Prompt
from copilot.context.survey import Survey
from copilot.folders import cache_dir
from copilot.model.client import HostedModel
from copilot.text import weight_of
from copilot.workspace.files import Workspace
from tests.conftest import turn
from tests.test_find import SHOP, TOKEN, finished, numbered_functions

QUESTION = "Why is the delivery date wrong around holidays?"
DIFF = "diff --git a/src/shop/cart.py b/src/shop/cart.py\n--- a/src/shop/cart.py\n+++ b/src/shop/cart.py\n@@ -1 +1 @@\n"


@pytest.fixture(autouse=True)
def shop(project):
    project.write(SHOP | {"src/shop/long.py": numbered_functions(400)})


def shown(project, prompt, room=BUDGET, workspace=None):
    prompt = Prompt(prompt) if isinstance(prompt, str) else prompt
    return finished(first_head_start(Survey(workspace or Workspace(project.root), prompt, CancelToken()), room))


def test_plain_words_bring_numbered_lines(project):
    assert "5\t    return days.add(3)" in shown(project, QUESTION)


def test_the_tree_is_shown(project):
    assert "shipping.py" in shown(project, "hello")


@pytest.mark.parametrize(
    "text", ["hello there", "hola", "What is the capital of France?", "write a haiku about autumn"]
)
def test_other_talk_brings_no_code(project, text):
    assert "<file" not in shown(project, text)


def test_a_greeting_builds_no_index(project):
    project.write({"big.py": numbered_functions(2000)})
    shown(project, "Hi, how are you today?")
    assert not cache_dir().exists()


def test_a_piped_diff_brings_no_code(project):
    assert "<file" not in shown(project, Prompt("write the commit message").with_text("stdin", DIFF))


def test_piped_text_is_part_of_the_query(project):
    assert "ledger.has" in shown(project, Prompt("fix this").with_text("stdin", "A coupon can be redeemed twice"))


def test_a_cited_line_comes_first(project):
    first_file = shown(project, f"{QUESTION} See long.py:802").split("</file>")[0]
    assert f"802\t    return x + {200 * 7919}" in first_file


def test_a_frame_deep_in_a_long_log_is_shown(project):
    log = "all is well so far\n" * 5000 + '  File "/srv/src/shop/long.py", line 802, in step_200\n'
    log += "cleaning up\n" * 5000
    assert str(200 * 7919) in shown(project, Prompt("why?").with_text("stdin", log))


def test_a_named_file_is_shown_whole(project):
    assert '<file path="src/shop/cart.py">' in shown(project, "explain cart.py")


def test_a_named_definition_is_shown_without_its_whole_file(project):
    text = shown(project, "What does step_123 do?", room=4000)
    assert (str(123 * 7919) in text, 'shown="some of 1600 lines"' in text) == (True, True)


def test_a_method_is_shown_under_its_class(project):
    methods = "".join(f"    def other_{n}(self):\n        return {n}\n\n" for n in range(300))
    project.write({"bank.py": f"import x\n\n\nclass Bank:\n{methods}    def refund_money(self):\n        pass\n"})
    assert "4\tclass Bank:" in shown(project, "look at refund_money", room=1500)


def test_a_long_comment_gives_way_to_code(project):
    words = "    Some words.\n" * 200
    project.write({"bank.py": f'def refund_money():\n    """Start.\n{words}    """\n    return 4711\n'})
    assert "return 4711" in shown(project, "look at refund_money", room=2000)


def test_further_leads_are_named(project):
    project.write({f"bank_{n}.py": "def refund_money():\n" + "    pay(refund)\n" * 80 for n in range(9)})
    assert ":1-81 refund_money" in shown(project, "refund_money fails", room=6000).partition("<further_leads>")[2]


def test_an_attached_file_is_not_sent_twice(project):
    prompt = Prompt(QUESTION).with_files([project.root / "src/shop/shipping.py"], project.root)
    assert "days.add(3)" not in shown(project, prompt)


def test_a_piped_file_is_not_sent_twice(project):
    assert "days.add(3)" not in shown(project, Prompt(QUESTION).with_text("stdin", SHOP["src/shop/shipping.py"]))


def test_an_attached_range_brings_no_more_of_its_file(project):
    prompt = Prompt("explain @src/shop/long.py:2-3").with_text("file", "x", path="src/shop/long.py", lines="2-3")
    assert "<file" not in shown(project, prompt)


def test_a_file_with_an_unsaved_buffer_is_only_named(project):
    workspace = Workspace(project.root)
    workspace.unsaved_text = {"src/shop/shipping.py": "edited\n"}.get
    text = shown(project, QUESTION, workspace=workspace)
    assert ("days.add(3)" in text, "src/shop/shipping.py:1-5" in text) == (False, True)


@pytest.mark.parametrize("path", ["AGENTS.md", "web/AGENTS.md", ".claude/commands/audit.md"])
def test_instructions_and_commands_are_left_out(project, path):
    project.write({path: f"{QUESTION} Mind 4711.\n"})
    assert "4711" not in shown(project, QUESTION)


def test_secrets_are_masked(project):
    project.write({"bank.py": f'def refund_money():\n    return "{TOKEN}"\n'})
    text = shown(project, "look at refund_money")
    assert ("def refund_money" in text, TOKEN in text) == (True, False)


@pytest.mark.parametrize("room", [0, 499, 500, 900, 3000, BUDGET, 10 * BUDGET])
@pytest.mark.parametrize("comment", ["refund", "退款" * 30], ids=["english", "chinese"])
def test_it_keeps_to_its_room(project, room, comment):
    project.git("init")
    project.write({f"bank_{n}.py": f"def refund_money():\n    pass  # {comment}\n" * 200 for n in range(60)})
    assert weight_of(shown(project, "refund_money in bank_3.py:7", room)) <= min(room, BUDGET)


def test_the_branch_and_visible_changes_are_named(project):
    project.write({".env": "A=1\n"})
    project.git("init", "-b", "sale")
    project.git("add", ".")
    project.git("commit", "-m", "Start")
    project.write({".env": "A=2\n", "web/coupon.js": "changed\n", "new.py": "x\n"})
    assert "<git>\nBranch: sale\nChanged: web/coupon.js\nUntracked: new.py\n</git>" in shown(project, "hello")


@pytest.mark.parametrize(("text", "is_shown"), [(QUESTION, False), ("Is there a test of the delivery date?", True)])
def test_a_large_projects_tests_are_read_when_asked_for(project, monkeypatch, text, is_shown):
    monkeypatch.setattr(corpus, "_SMALL_PROJECT_FILES", 2)
    assert ("def test_delivery_date" in shown(project, text)) == is_shown


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ("Now look at redeemCoupon", "ledger.has(code)"),
        ("and web/coupon.js:2?", "ledger.has(code)"),
        ("What does estimate_delivery_date return?", ""),
        ("yes, go on and return it", ""),
    ],
)
def test_a_later_request_brings_only_code_that_is_clearly_meant_and_new(project, later, expected):
    conversation = project.converse(provider := project.serve())
    turn(conversation, QUESTION)
    turn(conversation, later)
    added = str(provider.requests[1].body["messages"][-1]["content"]).replace(later, "")
    assert expected in added if expected else "<file" not in added


def test_the_first_question_after_a_greeting_gets_the_full_head_start(project):
    conversation = project.converse(provider := project.serve())
    turn(conversation, "hello")
    turn(conversation, "why can a coupon be used twice?")
    assert "ledger.has(code)" in str(provider.requests[1].body["messages"][-1]["content"])


def test_a_small_window_gets_less(project):
    conversation = project.converse(provider := project.serve(), context_window=6000)
    turn(conversation, "What do step_1, step_2 and all the other steps return?")
    assert len(str(provider.requests[0].body["messages"][-1]["content"])) < 6000


def test_the_project_is_ranked_once_while_the_model_gets_ready(project, monkeypatch):
    steps = []

    def noting(name, function):
        return lambda *arguments: steps.append(name) or function(*arguments)

    monkeypatch.setattr(HostedModel, "start", lambda _: None)
    monkeypatch.setattr(HostedModel, "fetch_traits", noting("model", HostedModel.fetch_traits))
    monkeypatch.setattr(ranking, "rank", noting("ranking", ranking.rank))
    turn(project.converse(provider := project.serve()), QUESTION)
    assert steps[:2] == ["ranking", "model"]
    assert steps.count("ranking") == 1
    assert "return days.add(3)" in provider.requests[0]
