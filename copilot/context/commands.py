"""The team's own commands and skills. Each is text for the model, and can run nothing."""

import contextlib
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from copilot.encoding import decode
from copilot.errors import Refusal
from copilot.failures import cause_of
from copilot.folders import config_dir
from copilot.named_tuple import NamedTuple
from copilot.text import one_line, tagged, with_lf
from copilot.workspace.disk import read_regular
from copilot.workspace.files import Workspace

_COMMAND_FOLDERS = {".claude/commands": ".md", ".github/prompts": ".prompt.md"}
_SKILL_FOLDERS = (".agents/skills", ".claude/skills")
_MAX_BYTES = 1 << 20
_MAX_DESCRIPTION = 1024  # as the Agent Skills format has it


class Recipe(NamedTuple):
    """A command or a skill."""

    name: str
    description: str
    path: str
    body: str
    is_skill: bool

    def filled(self, arguments: str) -> str:
        body = self.body.replace("$ARGUMENTS", arguments)
        if self.is_skill:  # its path tells the model where the files are that it mentions
            body = f"{tagged('skill', body, path=self.path)}\nUse this skill."
        return body if "$ARGUMENTS" in self.body or not arguments else f"{body}\n\n{arguments}"


Found = tuple[dict[str, Recipe], dict[str, str]]  # by name: those that work, and why the others were skipped
_Source = tuple[str, str, Callable[[str], str]]  # a name, a path, and how to read that


def home_skill_folders() -> list[Path]:
    """The model may read these, although they are outside the project."""
    folders = (folder / name for folder in (Path.home() / f for f in _SKILL_FOLDERS) for name in _names_in(folder))
    return [Path(os.path.realpath(folder)) for folder in folders if os.path.isfile(folder / "SKILL.md")]


def skills(workspace: Workspace) -> Found:
    """The project's skills, then those of the home folder."""
    files = [f"{folder}/{name}/SKILL.md" for folder in _SKILL_FOLDERS for name in _names_in(workspace.root / folder)]
    files += [f"{folder}/SKILL.md" for folder in home_skill_folders()]
    return _load((source for path in files for source in _visible(workspace, path, path.split("/")[-2])), is_skill=True)


def commands(workspace: Workspace) -> Found:
    """All that `/NAME` can send: the user's commands, then the project's, then the skills."""
    own = config_dir() / "commands"
    sources: list[_Source] = [
        (name.removesuffix(".md"), str(own / name), _read_own) for name in _names_in(own) if name.endswith(".md")
    ]
    for folder, ending in _COMMAND_FOLDERS.items():
        for name in _names_in(workspace.root / folder):
            if name.endswith(ending):
                sources += _visible(workspace, f"{folder}/{name}", name.removesuffix(ending))
    found, faults = _load(iter(sources), is_skill=False)
    found_skills, skill_faults = skills(workspace)
    return found_skills | found, skill_faults | faults


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _visible(workspace: Workspace, path: str, name: str) -> Iterator[_Source]:
    with contextlib.suppress(Refusal):
        resolved = workspace.resolve(path)
        if os.path.lexists(workspace.root / resolved):
            yield name, resolved, lambda path: workspace.read_text(path, _MAX_BYTES)


def _read_own(path: str) -> str:
    text = decode(read_regular(path, _MAX_BYTES))
    if text is None:
        raise Refusal("it is not text.")
    return text


def _load(sources: Iterator[_Source], *, is_skill: bool) -> Found:
    found: dict[str, Recipe] = {}
    faults = {}
    for name, path, read in sources:
        try:
            found.setdefault(name, _parsed(name, path, with_lf(read(path)), is_skill=is_skill))
        except (Refusal, OSError) as error:
            faults[name] = f"Skipped {path}: {cause_of(error)}"
    return found, faults


def _parsed(name: str, path: str, text: str, *, is_skill: bool) -> Recipe:
    if not re.fullmatch(r"[\w.:-]+", name):
        raise Refusal("a name may hold only letters, digits, dots, colons and dashes.")
    front, body = "", text
    if re.match(r"---[ \t]*\n", text):
        parts = re.split(r"(?m)^---[ \t]*$", text, maxsplit=2)[1:]
        if len(parts) == 1:
            raise Refusal("its front matter has no closing ---.")
        front, body = parts
    description = _description(front)
    if is_skill and not description:
        raise Refusal("its front matter has no description.")
    if not body.strip():
        raise Refusal("it has no text.")
    return Recipe(name, one_line(description or body, _MAX_DESCRIPTION), path, body.strip(), is_skill)


def _description(front_matter: str) -> str:
    """Only this field is parsed, since working commands often have others that are not valid YAML."""
    field = re.search(r"(?m)^description:(.*(?:\n(?:[ \t].*)?$)*)", front_matter)
    if not field or not field[1].lstrip().startswith(tuple("'\"|>[{")):
        return field[1].strip() if field else ""
    import yaml

    try:
        value = yaml.safe_load(field[0])["description"]
    except (yaml.YAMLError, ValueError, RecursionError):
        value = None
    if not isinstance(value, str):
        raise Refusal("its description is not valid YAML text.")
    return value
