"""A fake model provider on loopback, which litellm reaches over real HTTP."""

import contextlib
import json
import threading
import time
from dataclasses import dataclass
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests import wires
from tests.wires import Reply

MODELS = {
    "openai": ("openai/fake", "/v1"),
    "anthropic": ("anthropic/claude-sonnet-4-6", ""),
    "gemini": ("gemini/gemini-3.5-flash", ""),
    "ollama": ("ollama_chat/fake", ""),
}
_ROUTES = {
    "/chat/completions": (wires.openai, wires.check_openai_history),
    "/messages": (wires.anthropic, wires.check_anthropic_history),
    ":streamGenerateContent": (wires.gemini, None),
    "/api/chat": (wires.ollama, None),
}


@dataclass
class Request:
    target: str
    headers: dict
    raw: bytes

    @cached_property
    def body(self):
        """Parsed only when it is looked at, so that a benchmark does not time that."""
        return json.loads(self.raw)

    @property
    def size(self):
        return len(self.raw)

    def __contains__(self, text):
        return json.dumps(text)[1:-1] in json.dumps(self.body)

    @property
    def results(self):
        """The tool results, in the OpenAI format."""
        return [message["content"] for message in self.body["messages"] if message["role"] == "tool"]


class Server(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def send_json(self, status, value, headers=None):
        data = json.dumps(value).encode()
        self.start(status, {"Content-Type": "application/json", "Content-Length": len(data)} | (headers or {}))
        self.wfile.write(data)


class Provider(Server):
    """Serves `script`: a list of replies, after which it says "done", or a function of the request."""

    def __init__(self, script=(), routes=None):
        replies = iter(() if callable(script) else script)
        self.script = script if callable(script) else lambda _: next(replies, Reply("done"))
        self.routes = routes or _ROUTES
        self.requests, self.faults = [], []
        self.client_left = threading.Event()
        self.ollama_models = {}  # name: capabilities
        super().__init__(_ProviderHandler)

    def flags(self, wire="openai"):
        model, suffix = MODELS[wire]
        return ["-m", model, "--api-base", self.url + suffix]


class _ProviderHandler(Handler):
    def do_GET(self):
        self.send_json(200, {"models": [{"name": name} for name in self.server.ollama_models]})

    def do_POST(self):
        provider = self.server
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, raw)
        path = self.path.partition("?")[0]
        if path.endswith("/api/show"):
            return self.send_json(200, {"capabilities": provider.ollama_models.get(request.body.get("model"), [])})
        wire, check = next(route for ending, route in provider.routes.items() if path.endswith(ending))
        provider.requests.append(request)
        try:
            if check:
                check(request.body["messages"])
        except (AssertionError, LookupError, ValueError) as fault:
            provider.faults.append((fault, request.body["messages"]))
        reply = provider.script(request)
        if reply.status != 200:
            return self.send_json(reply.status, {"error": {"message": reply.text}}, reply.headers)
        self.start(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        return self.stream(reply, wire(reply, len(raw) // 4))

    def stream(self, reply, events):
        for sent, event in enumerate(events):
            if sent == reply.end_after:
                break
            if sent == reply.hang_after:
                with contextlib.suppress(ConnectionError):
                    self.rfile.read(1)
                self.server.client_left.set()
                return
            self.wfile.write(b"%x\r\n%s\r\n" % (len(event.encode()), event.encode()))
            if reply.pause:
                time.sleep(reply.pause)
        self.wfile.write(b"0\r\n\r\n")
