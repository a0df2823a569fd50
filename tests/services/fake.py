"""A strict fake of each service, and what a user of it would set."""

import base64
import contextlib
import json
import threading
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import count
from typing import NamedTuple

from copilot.model.services import SERVICES
from tests import wires
from tests.provider import Handler, Request, Server
from tests.services import formats, rules
from tests.wires import Reply

KEY = "made-up-key"
_BEARER = ("authorization", f"Bearer {KEY}")
_signatures = count()


class Kind(NamedTuple):
    model: str
    path: str  # how the path of its requests ends
    wire: Callable
    rule: Callable
    key_variable: str = ""
    credential: tuple[str, str] | None = _BEARER  # a header, and how it starts


def _default(service, *how, **more):
    record = SERVICES[service]
    return Kind(record.default_model, *how, f"{service.upper()}_API_KEY", **more)


_CHAT, _GEMINI = "/chat/completions", ":streamGenerateContent"
KINDS = {
    "anthropic": _default("anthropic", "/v1/messages", wires.anthropic, rules.anthropic, credential=("x-api-key", KEY)),
    # At any endpoint but OpenAI's, only this name leads to the Responses API.
    "openai": _default("openai", "/responses", formats.responses, rules.responses)._replace(
        model=SERVICES["openai"].default_model.replace("/", "/responses/")
    ),
    "gemini": _default("gemini", _GEMINI, wires.gemini, rules.gemini, credential=("x-goog-api-key", KEY)),
    "groq": _default("groq", _CHAT, formats.groq, rules.groq),
    "openrouter": _default("openrouter", _CHAT, formats.openrouter, rules.openrouter),
    "deepseek": _default("deepseek", _CHAT, wires.openai, rules.deepseek),
    "mistral": _default("mistral", _CHAT, formats.mistral, rules.mistral),
    "xai": _default("xai", _CHAT, wires.openai, rules.chat),
    "azure": Kind(
        "azure/gpt-6.2-sol", "/responses", formats.responses, rules.responses, "AZURE_API_KEY", ("api-key", KEY)
    ),
    "azure-chat": Kind("azure/team", _CHAT, wires.openai, rules.azure_chat, "AZURE_OPENAI_API_KEY", ("api-key", KEY)),
    "bedrock": Kind(
        "bedrock/au.anthropic.claude-sonnet-5-5",
        "/converse-stream",
        formats.converse,
        rules.converse,
        credential=("authorization", "AWS4-HMAC-SHA256 Credential=made-up/"),
    ),
    "vertex": Kind("vertex_ai/gemini-3.5-flash", _GEMINI, wires.gemini, rules.gemini),
    "vertex-claude": Kind("vertex_ai/claude-sonnet-5-5", ":streamRawPredict", wires.anthropic, rules.anthropic),
    "ollama": Kind("ollama_chat/coder", "/api/chat", wires.ollama, rules.ollama, credential=None),
    "lm_studio": Kind("lm_studio/coder", _CHAT, formats.think_tags, rules.lm_studio, credential=None),
    "vllm": Kind("hosted_vllm/coder", _CHAT, formats.groq, rules.chat, credential=None),
    "llama.cpp": Kind("openai/coder", _CHAT, wires.openai, rules.lm_studio, credential=None),
}
_PAGES = {"llama.cpp": {"/models": {"data": [{"id": "a.gguf", "owned_by": "llamacpp", "meta": {"n_ctx": 65_536}}]}}}


class Given(NamedTuple):
    reply: Reply
    request: dict


class Fake(Server):
    """Serves `script`, as `Provider` does. A request that breaks the service's rules gets a 400, and is a fault."""

    def __init__(self, name, script=()):
        self.kind, self.script = KINDS[name], script if callable(script) else list(script)
        self.pages = {"/token": {"access_token": KEY, "expires_in": 3600}, **_PAGES.get(name, {})}
        self.requests, self.faults, self.given = [], [], {}
        self.connections = 0
        self.pages_asked = []
        self.client_left = threading.Event()
        super().__init__(_FakeHandler)

    def environment(self, folder):
        """Made-up credentials, and no looking for real ones at a cloud's metadata address."""
        variables = {"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"}
        if self.kind.model.startswith("bedrock/"):
            variables |= {
                "AWS_ACCESS_KEY_ID": "made-up",
                "AWS_SECRET_ACCESS_KEY": "made-up",
                "AWS_REGION": "ap-south-1",
            }
        elif self.kind.model.startswith("vertex_ai/"):
            account = {"type": "service_account", "client_email": "test@example.com", "private_key": _private_key()}
            (file := folder / "account.json").write_text(json.dumps(account | {"token_uri": f"{self.url}/token"}))
            variables |= {"GOOGLE_APPLICATION_CREDENTIALS": str(file), "GOOGLE_CLOUD_LOCATION": "global"}
            variables["GOOGLE_CLOUD_PROJECT"] = f"made-up-{self.server_port}"
        elif self.kind.key_variable:
            variables[self.kind.key_variable] = KEY
        return variables

    def answer(self, request):
        self.requests.append(request)
        try:
            if credential := self.kind.credential:
                assert request.headers[credential[0]].startswith(credential[1])
            self.kind.rule(request.body, self.given)
        except (AssertionError, LookupError, TypeError, ValueError):
            self.faults.append((traceback.format_exc(), request.body))
            return Reply("This breaks a rule.", status=400)
        script = self.script
        reply = script(request) if callable(script) else script.pop(0) if script else Reply("done")
        reply = replace(reply, signature=base64.b64encode(b"sig%06d" % next(_signatures)).decode())
        self.given[reply.signature] = Given(reply, request.body)
        return reply


@cache
def _private_key():
    from cryptography.hazmat.primitives.asymmetric import rsa
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    return (
        rsa.generate_private_key(65537, 2048).private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
    )


class _FakeHandler(Handler):
    def setup(self):
        super().setup()
        self.server.connections += 1

    def do_GET(self):
        self.server.pages_asked.append(self.path)
        page = self.server.pages.get(self.path.partition("?")[0])
        if callable(page):
            return page(self)
        self.send_json(200 if page else 404, page or {"error": "not found"})
        return None

    def do_POST(self):
        fake, raw = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if not self.path.partition("?")[0].endswith(fake.kind.path):
            return self.do_GET()
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = fake.answer(Request(self.path, headers, raw))
        if reply.status != 200:
            return self.send_json(reply.status, reply.error or {"error": {"message": reply.text}}, reply.headers)
        events = list(fake.kind.wire(reply, len(raw) // 4))[: reply.end_after]
        if reply.error:
            is_ollama = fake.kind.wire is wires.ollama
            events[-1] = (
                json.dumps(reply.error) + "\n" if is_ollama else wires.sse(reply.error, reply.error.get("type"))
            )
        data = [event if isinstance(event, bytes) else event.encode() for event in events]
        kind = "application/vnd.amazon.eventstream" if fake.kind.wire is formats.converse else "text/event-stream"
        self.start(200, {"Content-Type": kind, "Content-Length": sum(map(len, data))} | reply.headers)
        self.wfile.write(b"".join(data[: reply.hang_after]))
        if reply.hang_after:
            with contextlib.suppress(ConnectionError):
                self.rfile.read(1)
            fake.client_left.set()
        return None
