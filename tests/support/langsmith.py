"""LangSmith's real client, against a stand-in on loopback."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import langsmith

PROJECT = str(uuid.uuid4())


@contextmanager
def langsmith_server(status=200):
    """Yields the client, and the body of each thing that it sends."""
    sent = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self, code, value):
            self.send_response(code)
            self.end_headers()
            self.wfile.write(json.dumps(value).encode())

        def do_GET(self):
            project = {"id": PROJECT, "name": "shop", "tenant_id": PROJECT, "reference_dataset_id": None}
            self.answer(200, [project] if "name=shop" in self.path else {})

        def do_POST(self):
            sent.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.answer(status, {})

        do_PATCH = do_POST

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield (
            langsmith.Client(f"http://127.0.0.1:{server.server_port}", api_key="k", auto_batch_tracing=False),
            sent,
        )
        server.shutdown()
