"""No planted secret reaches a request or the tool's own files by any route, and no placeholder reaches a file."""

import json
import random
import re

import pytest

from copilot.cancel import CancelToken
from copilot.errors import Refusal
from copilot.folders import cache_dir, config_dir, project_state, state_dir
from copilot.masking.masker import PLACEHOLDER, Masker
from copilot.system.processes import Ran
from copilot.tools import toolbox
from copilot.tools.tool import Context
from copilot.workspace.files import Workspace
from tests.conftest import turn
from tests.made_up import characters, leaked, planted
from tests.wires import Call, Reply


@pytest.fixture(params=range(2))
def secrets(request):
    """Source text, and the secrets in it."""
    return planted(random.Random(request.param))


def assert_masked(requests, secrets):
    sent = json.dumps([request.body for request in requests])
    files = [file for folder in (state_dir(), cache_dir()) for file in folder.rglob("*") if file.is_file()]
    assert leaked(secrets, sent) == []
    assert leaked(secrets, "".join(file.read_text("latin-1") for file in files)) == []
    assert PLACEHOLDER.search(sent)  # so the text did come that way


def notebook(text):
    output = {"output_type": "stream", "name": "stdout", "text": text.splitlines(keepends=True)}
    cell = {"cell_type": "code", "metadata": {}, "execution_count": 1, "source": output["text"], "outputs": [output]}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1)


LOOKS = [
    ("read_file", {"path": "settings.py"}),
    ("read_file", {"path": "settings.py", "start_line": 8, "end_line": 10}),
    ("read_file", {"path": "wide.py"}),
    ("read_file", {"path": "book.ipynb"}),
    ("read_file", {"path": "long.js"}),
    ("read_file", {"path": "node_modules/a/index.js"}),
    ("grep", {"pattern": "[A-Za-z0-9_]{12}"}),
    ("grep", {"pattern": "^[^-]{20}", "path": "settings.py", "context": 1}),
    ("grep", {"pattern": "postgres|END RSA", "path": "long.js"}),
    ("read_file", {"path": "settings.py", "revision": "HEAD~1", "start_line": 8, "end_line": 10}),
    ("read_file", {"path": ".", "git": "diff"}),
    ("read_file", {"path": ".", "git": "log"}),
    ("read_file", {"path": ".", "git": "show", "revision": "HEAD"}),
    ("read_file", {"path": "settings.py", "git": "blame", "start_line": 8, "end_line": 10}),
    ("apply_patch", {"path": "settings.py", "old_text": 'api_key = "wrong"', "new_text": "x"}),
    ("apply_patch", {"path": "book.ipynb", "old_text": 'api_key = "wrong"', "new_text": "x"}),
]


def test_by_any_tool(project, secrets):
    """Each look has a masker of its own, which has learnt nothing from the others."""
    text, parts = secrets
    lines = text.splitlines(keepends=True)
    project.git("init")
    project.write({"settings.py": "".join(lines[:8] + lines[9:]), ".gitignore": "node_modules\n"})
    project.git("add", ".")
    project.git("commit", "-m", "first")
    project.write({"settings.py": text, "wide.py": text.encode("utf-16")})
    project.git("commit", "-am", text)
    project.write({"settings.py": "".join(lines[:11] + lines[12:]), "book.ipynb": notebook(text)})
    project.write({"long.js": "a();" * 480 + json.dumps(text) + "b();" * 900, "node_modules/a/index.js": text})
    results = {f"{name} {arguments}": project.tool(name, **arguments) for name, arguments in LOOKS}
    assert [look for look, result in results.items() if leaked(parts, result)] == []
    assert [look for look, result in results.items() if not PLACEHOLDER.search(result)] == []


def test_no_pattern_can_probe(project, secrets):
    text, parts = secrets
    project.write({"settings.py": text})
    for part in parts[:5]:
        guess = re.escape(part[:6])
        assert "settings.py" not in project.tool("grep", pattern=guess, files_only=True)
        assert project.tool("apply_patch", path="settings.py", old_text=part[:6], new_text="x").startswith("Error:")


FILES = {
    "head start": ("settings.py", "Explain GITHUB and SIGNER in settings.py:9"),
    "instructions": ("AGENTS.md", "go"),
    "user's instructions": ("../config/copilot/AGENTS.md", "go"),
    "command": (".claude/commands/deploy.md", "/deploy"),
    "user's command": ("../config/copilot/commands/deploy.md", "/deploy"),
    "skill": (".claude/skills/deploy/SKILL.md", "/deploy"),
}


@pytest.mark.parametrize("route", FILES)
def test_by_what_is_loaded_unasked(project, route):
    (text, parts), (path, prompt) = planted(random.Random(route)), FILES[route]
    header = f"---\nname: deploy\ndescription: {text.splitlines()[0]}\n---\n" if route == "skill" else ""
    project.write({path: header + text})
    assert_masked(project.ask([], prompt=prompt).requests, parts)


@pytest.mark.parametrize("route", ["prompt", "stdin", "file"])
def test_by_what_the_user_supplies(project, route):
    text, parts = planted(random.Random(route))
    project.write({"../given.txt": text})
    flags = ["-f", "../given.txt"] if route == "file" else []
    run = project.ask([], *flags, prompt=text if route == "prompt" else "go", stdin=text.encode() * (route == "stdin"))
    assert_masked(run.requests, parts)
    assert "Masked 4 secrets" in run.err


def test_by_a_commands_output_however_it_is_cut(project, secrets):
    text, parts = secrets
    conversation = project.converse(provider := project.serve())
    conversation.note_command(f"echo {text.splitlines()[0]}", Ran(True, "exited with 0", text[text.index(parts[5]) :]))
    turn(conversation)
    assert_masked(provider.requests, parts)


def test_by_a_check(project, secrets):
    text, parts = secrets
    project.write({"../log": text})
    script = [Reply(calls=[Call("apply_patch", {"path": "a", "old_text": "", "new_text": "a\n"})])]
    assert_masked(project.ask(script, "--yes", "--check", "cat ../log; false").requests, parts)


def test_by_the_environment(project):
    value = characters(random.Random(0), 24)
    project.write({"notes.txt": f"it is {value}\n"})
    run = project.ask([Reply(calls=[Call("read_file", {"path": "notes.txt"})])], env={"BILLING_TOKEN": value})
    assert_masked(run.requests, [value])


def test_by_compaction(project, secrets):
    text, parts = secrets
    conversation = project.converse(provider := project.serve([Reply("words " * 500), Reply("the gist")]))
    turn(conversation, text)
    list(conversation.compact(text.splitlines()[2].replace(parts[2], parts[2][::-1])))
    turn(conversation)
    assert_masked(provider.requests, [*parts, parts[2][::-1]])


def test_by_a_session_that_an_earlier_release_saved(project, secrets):
    text, parts = secrets
    call = {"id": "c1", "name": "apply_patch", "arguments": json.dumps({"path": "a", "old_text": text, "new_text": ""})}
    messages = [
        {"role": "user", "content": text, "context": text},
        {
            "role": "assistant",
            "content": f"I see {parts[2]} there.",
            "model": "openai/fake",
            "calls": [call],
            "private": {},
        },
        {"role": "tool", "id": "c1", "content": text},
    ]
    lines = [{"format": 1, "root": str(project.root), "prompt": "go"}, *({"message": message} for message in messages)]
    project.write(
        {project_state(project.root, "sessions") / "0123abcd.jsonl": "".join(json.dumps(line) + "\n" for line in lines)}
    )
    run = project.ask([], "--resume", "0123abcd")
    assert len(run.requests[0].body["messages"]) > 3
    assert leaked(parts, json.dumps(run.requests[0].body)) == []


def test_only_the_user_turns_masking_off(project, secrets):
    text, parts = secrets
    project.write({config_dir() / "config.toml": "mask_secrets = false\n"})
    assert parts[2] in project.ask([], prompt=text).requests[0]


def random_edit(rng, masked):
    """Arguments for `apply_patch` that cut, move, copy and rename round the placeholders of `masked`."""
    units = re.findall(f"(?s){PLACEHOLDER.pattern}|." if rng.random() < 0.8 else "(?s).", masked)
    near = rng.choice([at for at, unit in enumerate(units) if unit.startswith("R")] or [0])
    start = max(0, near + rng.randint(-25, 5))
    old = "".join(units[start : start + rng.randint(1, 25)])
    moved = rng.choice(PLACEHOLDER.findall(masked) or [""])
    new = rng.choice(["", "x", "\n", '"', moved, f" {moved} ", old[::-1], old + old, old.upper(), f"a://{moved}@b"])
    if rng.random() < 0.15:
        return {"path": "copy.txt", "old_text": "", "new_text": old + moved}
    return {"path": "settings.py", "old_text": old, "new_text": new, "replace_all": rng.random() < 0.5}


@pytest.mark.parametrize("seed", range(10))
def test_no_edit_writes_a_placeholder_or_shows_a_secret_to_a_later_run(project, seed):
    rng = random.Random(seed)
    text, parts = planted(rng)
    project.write({"settings.py": text})
    written = 0
    for _ in range(40):
        workspace = Workspace(project.root, Masker())
        masked = workspace.read_text("settings.py")
        assert leaked(parts, masked) == []
        try:
            tool = toolbox(envelope=False)["apply_patch"]
            result = tool.call(Context(workspace, CancelToken()), random_edit(rng, masked)).content
        except Refusal as refusal:
            result = str(refusal)
        assert leaked(parts, result) == []
        for path, change in workspace.staged.items():
            assert not re.search(rb"(?i)REDACTED_[0-9a-f]{6}", change.after.data)
            assert path == "settings.py" or leaked(parts, change.after.data.decode()) == []
            project.write({path: change.after.data})
            written += 1
    assert written > 3


@pytest.mark.parametrize("start", ["ÿþ", "þÿ", "\0", "\ufeff"])
def test_no_edit_has_a_secret_read_in_another_encoding(project, secrets, start):
    """Read as UTF-16, a secret would be a row of Chinese characters that no rule knows."""
    text, parts = secrets
    project.write({"settings.py": f"# Größe für das Café, déjà vu à côté\n{text}".encode("cp1252")})
    project.tool("apply_patch", path="settings.py", old_text="# Gr", new_text=start + "# Gr")
    shown = project.tool("read_file", path="settings.py")
    assert leaked(parts, (shown.encode("utf-16-le") + shown.encode("utf-16-be")).decode("latin-1") + shown) == []
