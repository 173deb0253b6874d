"""A small chat server whose replies a test lines up."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(text, finish="stop", tokens=7):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish}
    return 200, {"model": "mock", "choices": [choice], "usage": {"prompt_tokens": 30, "completion_tokens": tokens}}, {}


def complaint(status, message="No.", **headers):
    return status, {"error": {"message": message}}, {name.replace("_", "-"): one for name, one in headers.items()}


def obedient(prompt):
    """Fills the gaps of the default prompts with one word."""
    gaps = [line.partition(": ")[2] for line in prompt.split("\n") if line.startswith("German with gaps: ")]
    return completion(gaps[0].replace("___", "laut") if gaps else "Der alte Hund bellt.")


class ChatServer(ThreadingHTTPServer):
    """A reply is (status, body, headers), or None to hang up. A body may be JSON, bytes or a generator of bytes."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.system = f"llm:url={self.url},model=mock"
        self.replies, self.otherwise, self.requests = [], obedient, []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def prompts(self):
        return [request["messages"][0]["content"] for request in self.requests]

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(asked | {"path": self.path, "key": self.headers["Authorization"]})
        lined_up = self.server.replies
        if reply := lined_up.pop(0) if lined_up else self.server.otherwise(asked["messages"][0]["content"]):
            with suppress(ConnectionError):
                self._send(*reply)

    def _send(self, status, body, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        for chunk in [body] if isinstance(body, bytes) else body:
            self.wfile.write(chunk)

    def log_message(self, *_):
        pass
