"""A chat server on loopback, after OpenAI's reference for `POST /v1/chat/completions` and `GET /v1/models`."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish_reason="stop"):
    message = {"role": "assistant", "content": content if isinstance(content, str | None) else json.dumps(content)}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return 200, {"id": "c", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]}


def error(status, message="no"):
    return status, {"error": {"message": message, "type": "invalid_request_error"}}


class Chat(ThreadingHTTPServer):
    """`reply` gets a request's document and its body, and returns a status and a body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.models = f"http://127.0.0.1:{self.server_port}/v1", ["small"]
        self.requests, self.headers_seen, self.reply = [], [], None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def documents(self):
        return [json.loads(body["messages"][-1]["content"])["document"] for body in self.requests]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        assert self.path == "/v1/models"
        self._send(200, {"object": "list", "data": [{"id": name, "object": "model"} for name in self.server.models]})

    def do_POST(self):
        assert self.path == "/v1/chat/completions"
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self._send(*self.server.reply(json.loads(body["messages"][-1]["content"])["document"], body))

    def _send(self, status, content):
        self.server.headers_seen.append(dict(self.headers))
        encoded = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    def log_message(self, *_):
        pass
