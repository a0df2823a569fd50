"""An editor that drives `copilot acp`. Unlike the tests' one it checks no schema, which would be timed too."""

import json
import subprocess
import time
from pathlib import Path
from typing import Any


class Editor:
    def __init__(self, argv: list[str], env: dict[str, str]) -> None:
        self.process = subprocess.Popen(argv, cwd="/", env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._said: list[str] = []
        self._call("initialize", protocolVersion=1, clientCapabilities={})

    def new_session(self, root: Path) -> str:
        return self._call("session/new", cwd=str(root), mcpServers=[])["sessionId"]

    def turn(self, root: Path, prompt: str, expect: str) -> float:
        """The seconds from asking for a new session to the end of its first turn."""
        self._said, started = [], time.perf_counter()
        self._call("session/prompt", sessionId=self.new_session(root), prompt=[{"type": "text", "text": prompt}])
        seconds = time.perf_counter() - started
        if expect not in (said := "".join(self._said)):
            raise SystemExit(f"acp answered {said[-500:]!r}")
        return seconds

    def _call(self, method: str, **params: object) -> Any:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        for message in map(json.loads, self.process.stdout):
            if "result" in message:
                return message["result"]
            if message.get("method") != "session/update":
                raise SystemExit(f"acp answered {method} with {message}")
            if (update := message["params"]["update"])["sessionUpdate"] == "agent_message_chunk":
                self._said.append(update["content"]["text"])
        raise SystemExit(f"acp ended during {method}")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
