"""The user's message, with what they attached."""

import os
from collections.abc import Iterable
from pathlib import Path

from copilot.encoding import decode, guessed_encoding
from copilot.errors import UsageError
from copilot.images import MAX_IMAGE_BYTES, data_url, image_type
from copilot.masking.masker import Masker
from copilot.named_tuple import NamedTuple
from copilot.text import tagged, tokens_in
from copilot.workspace.disk import MAX_FILE_BYTES


class Prompt(NamedTuple):
    text: str
    attached: tuple[str, ...] = ()
    images: tuple[str, ...] = ()  # data URLs
    paths: tuple[str, ...] = ()  # of the text files that are attached whole
    typed: str = ""  # what the user typed, if `text` was made from it

    @property
    def tokens(self) -> int:
        return sum(map(tokens_in, (self.text, *self.attached)))

    def with_text(self, tag: str, text: str, **attributes: str) -> "Prompt":
        return self._replace(attached=(*self.attached, tagged(tag, text, **attributes)))

    def with_files(self, paths: Iterable[Path], root: Path) -> "Prompt":
        """With files of the user's choosing, to which no ignore rule applies."""
        prompt = self
        for path in paths:
            try:
                with open(path, "rb") as file:  # it may be a pipe, as in -f <(git log)
                    data = file.read(MAX_FILE_BYTES + 1)
            except OSError as error:
                raise UsageError(f"Cannot attach {path}: {error.strerror}.") from None
            prompt = prompt.with_data(data, os.path.abspath(path).removeprefix(f"{root}/"))
        return prompt

    def with_data(self, data: bytes, name: str) -> "Prompt":
        """With the content of a text file or an image."""
        is_image = image_type(data) is not None
        limit = MAX_IMAGE_BYTES if is_image else MAX_FILE_BYTES
        if len(data) > limit:
            raise UsageError(f"Cannot attach {name}: it is larger than {limit >> 20} MB.")
        if is_image:
            return self._replace(images=(*self.images, data_url(data)))
        text = decode(data)
        if text is None:
            raise UsageError(f"Cannot attach {name}: it is neither text nor a PNG, JPEG, GIF or WebP image.")
        prompt = self.with_text("file", text, path=name, guessed_encoding=guessed_encoding(data) or "")
        return prompt._replace(paths=(*self.paths, name))

    def masked(self, masker: Masker) -> "Prompt":
        """With placeholders that may turn back anywhere, since the user supplied their secrets."""
        text, typed, *attached = (masker.mask(part, supplied=True) for part in (self.text, self.typed, *self.attached))
        return self._replace(text=text, typed=typed, attached=tuple(attached))
