"""The blocks of an editor's prompt as one `Prompt`.

Editors attach open files unasked, so a file here is held to the rules of what the model may see, unlike one of `-f`.
"""

import base64
import os
import re
from typing import Any
from urllib.parse import unquote

from acp import schema

from copilot.context.prompt import Prompt
from copilot.conversation import Conversation
from copilot.errors import Refusal, UsageError
from copilot.frontends import commands
from copilot.workspace.files import Workspace


def prompt_from(blocks: list[Any], conversation: Conversation) -> tuple[Prompt, list[str]]:
    """The prompt, and a line for each attachment that was left out."""
    typed = " ".join(block.text.strip() for block in blocks if isinstance(block, schema.TextContentBlock)).strip()
    if commands.takes_no_attachments(typed):  # a file's name must not become an argument, least of all of `/check`
        return Prompt(typed), []
    conversation.workspace.visibility.refresh(index=True)
    prompt, words, remarks = Prompt(""), [], []
    for block in blocks:
        if isinstance(block, schema.TextContentBlock):
            words.append(block.text)
            continue
        if isinstance(block, schema.ImageContentBlock):
            prompt = prompt.with_data(_decoded(block.data), "the image")
            continue
        if isinstance(block, schema.AudioContentBlock):
            raise UsageError("Audio cannot be sent. Send text, files or images.")
        resource = block.resource if isinstance(block, schema.EmbeddedResourceContentBlock) else block
        name = _name(resource.uri, conversation.workspace)
        words.append(f"@{name}")
        try:
            prompt = _attached(prompt, resource, name, conversation)
        except Refusal as refusal:
            remarks.append(f"Not attached: {refusal}")
    text = " ".join(filter(None, map(str.strip, words)))
    if not (text or prompt.images):
        raise UsageError("The prompt is empty.")
    return prompt._replace(text=text), remarks


def _path_in(uri: str) -> str | None:
    """The path that an address names, if it names one. Not every editor puts `file://` before it."""
    if not re.match(r"[A-Za-z][A-Za-z0-9+.-]*:", uri):
        return uri.partition("#L")[0]
    address = re.match(r"(?i)file:(?://[^/]*)?([^?#]*)", uri)
    return unquote(address[1], errors="surrogateescape") if address else None


def _name(uri: str, workspace: Workspace) -> str:
    """A file's path, from the root if it is in the project. Any other resource keeps its address."""
    given = _path_in(uri)
    if given is None or "\0" in given:
        return uri
    path = os.path.normpath(workspace.root / given)
    folder, name = os.path.split(path)
    inside = f"{workspace.root}/"
    return (path if path.startswith(inside) else os.path.join(os.path.realpath(folder), name)).removeprefix(inside)


def _attached(prompt: Prompt, resource: Any, name: str, conversation: Conversation) -> Prompt:
    workspace = conversation.workspace
    is_file = _path_in(resource.uri) is not None
    if isinstance(resource, schema.ResourceContentBlock):  # only a link
        return _with_linked(prompt, resource.uri, name, conversation) if is_file else prompt
    if is_file:
        workspace.resolve(name)  # for its refusal
    if isinstance(resource, schema.BlobResourceContents):
        return prompt.with_data(_decoded(resource.blob), name)
    lines = _line_range(resource.uri)
    prompt = prompt.with_text("file", workspace.masker.mask(resource.text), path=name, lines="-".join(lines))
    return prompt if lines else prompt._replace(paths=(*prompt.paths, name))


def _with_linked(prompt: Prompt, uri: str, name: str, conversation: Conversation) -> Prompt:
    workspace = conversation.workspace
    if workspace.is_folder(workspace.resolve(name)):
        return prompt.with_text("folder", conversation.look("list_dir", path=name).content, path=name)
    lines = dict(zip(("start_line", "end_line"), _line_range(uri), strict=False))
    read = conversation.look("read_file", path=name, **lines)
    prompt = prompt.with_text("file", read.content, path=name)
    return prompt._replace(images=prompt.images + read.images, paths=prompt.paths + (() if lines else (name,)))


def _line_range(uri: str) -> tuple[str, ...]:
    """The first and last line of a selection, which editors give as `#L10:20` or `#L10-L20`."""
    found = re.search(r"#L(\d{1,9})(?:[:-]L?(\d{1,9}))?$", uri)
    return (found[1], found[2] or found[1]) if found else ()


def _decoded(data: str) -> bytes:
    try:
        return base64.b64decode(data)
    except ValueError:
        raise UsageError("An attachment is not valid base64.") from None
