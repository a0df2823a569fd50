"""The manual's commands run, and its tables agree with the program."""

import json
import re
import shutil
from pathlib import Path

import pytest

from copilot.config import KINDS
from copilot.frontends.commands import BUILT_IN, COMMANDS
from copilot.model.services import DEFAULTS
from tests.wires import Call, Reply

TOP = Path(__file__).parent.parent
PAGES = {path.name: path.read_text() for path in [TOP / "README.md", *TOP.glob("docs/*.md")]}


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", PAGES[page])


def test_the_option_reference_matches_help(project):
    def options(text):
        return set(re.findall(r"(?<![\w-])--?[a-zA-Z][a-z-]*", text))

    listed = "\n".join(re.findall(r"(?m)^\| (`-.*?) \|", PAGES["usage.md"]))
    helped = "\n".join(
        re.findall(r"(?m)^  (-\S+(?: -\S+)?)", project.run("--help").out + project.run("ask", "--help").out)
    )
    assert options(listed) == options(helped)


def test_settings_commands_and_default_models_are_all_listed():
    assert [name for name in KINDS if f"`{name}`" not in PAGES["usage.md"]] == []
    assert [name for name in BUILT_IN if f"`/{name}" not in PAGES["repl.md"]] == []
    assert [name for name in COMMANDS if f"`/{name}" not in PAGES["editors.md"]] == []
    assert re.findall(r"(?m)^\| `(\w+_API_KEY)` \| `(\S+)`", PAGES["models.md"]) == list(DEFAULTS.items())


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            path = TOP / ("" if page == "README.md" else "docs") / (target or page)
            assert path.exists()
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text()) if anchor else []
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_files_that_the_manual_names_exist():
    sources = [str(path) for folder in ("copilot", "tests", "benchmarks") for path in (TOP / folder).rglob("*.py")]
    for page in ("architecture.md", "safety.md", "host.md"):
        named = re.findall(r"`([\w/]+\.py)`", PAGES[page])
        assert [name for name in named if not any(source.endswith(f"/{name}") for source in sources)] == []


def obliging(request):
    if "review src/auth" in request:
        return Reply(calls=[Call("answer", {"findings": ["no rate limit"]})])
    if ("rename load_cfg" in request or "fix the failing" in request) and not request.results:
        return Reply(calls=[Call("apply_patch", {"path": "app.py", "old_text": "load_cfg", "new_text": "load_config"})])
    return Reply("An answer")


EXPECTED = {  # by a command's words: what it must print, and a file's text afterwards
    "git commit": ("] An answer", None),
    "--schema": ('"no rate limit"', None),
    "git apply": ("", "load_config"),
    "--check": ("An answer", "load_config"),
    "services/*": ('"status": "ok"', None),
}
EXAMPLES = [
    example
    for page in PAGES
    for block in blocks(page, "sh")
    for example in ([block] if block.startswith("export") else block.splitlines())
    if "copilot ask" in example
]


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_works_as_written(project, example):
    if missing := [program for program in ("jq", "parallel") if f"{program} " in example and not shutil.which(program)]:
        pytest.skip(f"{missing[0]} is not installed")
    project.git("init")
    project.write(
        {
            "app.py": "def load_cfg(): ...\n",
            "test_app.py": "def test_app(): assert 1\n",
            "services/a/x": "",
            "services/b/x": "",
        }
    )
    project.write({"findings.json": json.dumps(json.loads(blocks("scripting.md", "json")[0]))})
    project.git("add", ".")
    provider = project.serve(obliging)
    env = {"COPILOT_MODEL": "openai/fake", "COPILOT_API_BASE": f"{provider.url}/v1", "PROXY": provider.url}
    env |= {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    # Only the model's whereabouts differ from the page.
    line = example.replace("http://localhost:8000", provider.url).replace("-m local ", "").replace("uv run ", "")
    run = project.run("-o", "pipefail", "-c", line, program=["bash"], env=env)
    printed, written = next((value for words, value in EXPECTED.items() if words in example), ("An answer", None))
    assert run.code == 0, run.err
    assert printed in run.out
    assert (written or "load_cfg") in project.files()["app.py"].decode()
    assert run.out.count('"status"') == (2 if "services/*" in example else 0)


def test_the_example_settings_and_ignore_file_work(project):
    project.write({"../config/copilot/config.toml": blocks("usage.md", "toml")[0], "customer-data/a": ""})
    shutil.copy(TOP / ".copilotignore.example", project.root / ".copilotignore")
    assert project.ask([]).code == 0
    assert "hidden" in project.tool("list_dir", path="customer-data")
