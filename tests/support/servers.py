"""Loopback stand-ins for a model provider, and for a hub that cannot be reached."""

import json
import socket
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def chat_server(choices):
    """Answers chat completions with `choices` in turn. Yields its base URL and the requests it got.

    A number is a status to fail with, and a function is called for its choice.
    """
    requests, waiting = [], list(choices)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            if isinstance(answer := waiting.pop(0), int):
                self.send_error(answer)
                return
            choice = {"index": 0, "finish_reason": "stop", **(answer() if callable(answer) else answer)}
            usage = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}
            reply = {"id": f"r{len(requests)}", "object": "chat.completion", "created": 0, "model": "m"}
            body = json.dumps({**reply, "choices": [choice], "usage": usage}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()


def says(text, **more):
    return {"message": {"role": "assistant", "content": text}, **more}


def calls(name, arguments, call_id="call_1", **more):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
    return {"message": {"role": "assistant", "content": None, "tool_calls": [call]}, **more}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=180):
    """Generous, since it only bounds a failure."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


@contextmanager
def dead_address():
    """A port that we hold and that refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
