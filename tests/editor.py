"""An editor that starts `copilot acp`, and holds each message that it gets to the protocol's schema."""

import json
import subprocess
import threading
from functools import cache
from itertools import count
from pathlib import Path

from jsonschema import Draft202012Validator

DEFINITIONS = json.loads((Path(__file__).parent / "acp/schema.json").read_text())["$defs"]


@cache
def validator(method, is_response):
    name = "Error" if method is None else next(
        name
        for name, definition in DEFINITIONS.items()
        if definition.get("x-method") == method and name.endswith("Response") == is_response
    )  # fmt: skip
    return Draft202012Validator({"$ref": f"#/$defs/{name}", "$defs": DEFINITIONS})


class ProtocolError(Exception):
    pass


def selected(option):
    return {"result": {"outcome": {"outcome": "selected", "optionId": option}}}


class Editor:
    def __init__(self, project, *arguments, buffers=None, env=None):
        self.root, self.buffers = project.root, buffers
        self.answer = lambda _: selected("yes")  # or None, to leave the question open
        self.updates, self.questions, self.fetched = [], [], []
        self._ids, self._methods, self._responses = count(1), {}, {}
        self.process = project.start("acp", *arguments, stdin=subprocess.PIPE, env=env)
        self._watchdog = threading.Timer(120, self.process.kill)
        self._watchdog.start()
        project.opened.append(self)
        self.call("initialize", protocolVersion=1, clientCapabilities={"fs": {"readTextFile": buffers is not None}})

    def new_session(self, root=None):
        return self.call("session/new", cwd=str(root or self.root), mcpServers=[])["sessionId"]

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def start(self, method, **params):
        self._methods[number := next(self._ids)] = method
        self.send(id=number, method=method, params=params)
        return number

    def finish(self, number):
        while number not in self._responses:
            self.receive()
        response = self._responses.pop(number)
        if "error" in response:
            raise ProtocolError(response["error"]["message"])
        return response["result"]

    def call(self, method, **params):
        return self.finish(self.start(method, **params))

    def start_prompt(self, session, text, *blocks):
        return self.start("session/prompt", sessionId=session, prompt=[{"type": "text", "text": text}, *blocks])

    def prompt(self, session, text, *blocks):
        return self.finish(self.start_prompt(session, text, *blocks))["stopReason"]

    def receive(self):
        message = json.loads(self.process.stdout.readline())
        method, params = message.get("method"), message.get("params")
        if method:
            validator(method, False).validate(params)
        elif "error" in message:
            validator(None, True).validate(message["error"])
        else:
            validator(self._methods[message["id"]], True).validate(message["result"])
        match method:
            case None:
                self._responses[message["id"]] = message
            case "session/update":
                self.updates.append(params["update"] | {"session": params["sessionId"]})
            case "session/request_permission":
                self.questions.append(params)
                if answer := self.answer(params):
                    self.send(id=message["id"], **answer)
            case "fs/read_text_file":
                self.send(id=message["id"], **self._read(Path(params["path"])))

    def _read(self, path):
        self.fetched.append(path.name)
        if path.name in self.buffers:
            return {"result": {"content": self.buffers[path.name]}}
        if path.is_file():
            return {"result": {"content": path.read_text(errors="replace")}}
        return {"error": {"code": -32002, "message": "Resource not found"}}

    def of_kind(self, kind):
        return [update for update in self.updates if update["sessionUpdate"] == kind]

    def text(self, kind="agent_message_chunk"):
        return "".join(update["content"]["text"] for update in self.of_kind(kind))

    def close(self):
        self._watchdog.cancel()
