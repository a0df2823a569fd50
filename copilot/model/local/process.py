"""The host's handle on llama.cpp's server, which runs in a process of its own so that a crash spares other calls."""

import asyncio
import contextlib
import json
import sys
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from copilot.events import Json
from copilot.model.host.registry import modified
from copilot.model.protocol import ModelError
from copilot.named_tuple import NamedTuple
from copilot.text import one_line


class _Running(NamedTuple):
    serves: tuple[str, int, int]  # the weights, when they were written, and the window
    process: asyncio.subprocess.Process
    endpoint: Json


_running: _Running | None = None  # one at a time: each takes gigabytes
_starting, _in_use = asyncio.Lock(), asyncio.Lock()


@contextlib.asynccontextmanager
async def server_for(weights: str, window: int) -> AsyncIterator[Json]:
    """The `api_base` and `api_key` of a server with these weights loaded.

    Calls take turns, or one with other weights would end the server in the middle of another's reply.
    """
    async with _in_use:
        yield await asyncio.shield(_ensure(weights, window))  # Ctrl-C should not throw away a half-loaded model


def unload() -> None:
    """Give back the memory of the model that is loaded, if any."""
    global _running
    if _running and _running.process.returncode is None:
        _running.process.kill()
    _running = None


async def _ensure(weights: str, window: int) -> Json:
    global _running
    async with _starting:
        wanted = (weights, modified(Path(weights)), window)
        if _running and _running.process.returncode is None and _running.serves == wanted:
            return _running.endpoint
        unload()
        with tempfile.TemporaryFile() as log:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "copilot.model.local.server", weights, str(window)),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
                cwd="/",
                start_new_session=True,
            )
            assert process.stdout
            if not (line := await process.stdout.readline()):
                log.seek(0)
                reason = one_line(log.read(2000).decode(errors="replace").partition("\n")[0])
                raise ModelError(f"Cannot load {weights} ({reason}). Check that it is whole, and that memory suffices.")
        address = json.loads(line)
        _running = _Running(wanted, process, {"api_base": address["url"], "api_key": address["key"]})
        return _running.endpoint
