"""Getting the embedded model's weights, once."""

import errno
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from copilot.errors import CopilotError, Interrupted, UsageError
from copilot.folders import cache_dir
from copilot.system.locks import locked
from copilot.system.variables import set_for_libraries
from copilot.text import one_line

QWEN, QWEN_FILE = "Qwen/Qwen3-4B-GGUF", "Qwen3-4B-Q4_K_M.gguf"
SMOLLM, SMOLLM_FILE = "HuggingFaceTB/SmolLM3-3B", "SmolLM3-3B-Q4_0.gguf"
DOWNLOAD_SIZE = "2.5 GB (6.2 GB where the hub serves only the substitute)"

Report = Callable[[str, int, int], None]  # what is being done, how much of it, of how much


def _folder() -> Path:
    return cache_dir() / "models"


def installed(model: str = "local") -> Path | None:
    """The file that `local` or `local/PATH.gguf` stands for, if it is here."""
    if model != "local":
        path = Path(os.path.expanduser(model.removeprefix("local/")))
        for candidate in (path, "/" / path):  # local/home/me/x.gguf is as likely as local//home/me/x.gguf
            if os.path.isfile(candidate):
                return candidate.resolve()
        raise UsageError(f"There is no model file {path}. Write local/PATH.gguf with the path of a GGUF file.")
    return next((path for name in (QWEN_FILE, SMOLLM_FILE) if (path := _folder() / name).exists()), None)


def download(report: Report) -> Path:
    set_for_libraries({"HF_HUB_DISABLE_TELEMETRY": "1"})
    folder = _folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder / "lock"):  # another run may be at it already
            return installed() or _download(folder, report)
    except Interrupted:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            cure = "Free some space, or point XDG_CACHE_HOME elsewhere; the download will go on where it stopped."
            raise CopilotError(f"The disk is too full for the model in {folder}. {cure}") from None
        cure = "Check the connection (HF_ENDPOINT names a mirror) and run this again: it goes on where it stopped."
        raise CopilotError(f"Cannot download the model: {one_line(str(error)).rstrip('.')}. {cure}") from None


def _download(folder: Path, report: Report) -> Path:
    from copilot.model.local.hub import NotServed, fetch

    try:
        return fetch(QWEN, QWEN_FILE, folder, report)
    except NotServed:
        pass
    import json

    from copilot.model.local.convert import convert

    source, partial = folder / "SmolLM3-3B", folder / f"{SMOLLM_FILE}.part"
    index = json.loads(fetch(SMOLLM, "model.safetensors.index.json", source, report).read_bytes())
    for name in ("config.json", "tokenizer.json", *sorted(set(index["weight_map"].values()))):
        fetch(SMOLLM, os.path.basename(name), source, report)
    convert(source, partial, lambda done, total: report("Converting to 4 bits", done, total))
    partial.rename(folder / SMOLLM_FILE)
    shutil.rmtree(source)
    return folder / SMOLLM_FILE
