import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from safetensors.numpy import load_file, save_file

from langgraph_uq.draft.export import export
from tests.support.commands import json_lines


def test_sharded_weights_come_from_a_mirror_that_lists_nothing(tiny_source, tmp_path, own_cache):
    folder = shutil.copytree(tiny_source, tmp_path / "model")
    tensors = load_file(folder / "model.safetensors")
    (folder / "model.safetensors").unlink()
    shard_of = {name: f"model-{number % 2}.safetensors" for number, name in enumerate(tensors)}
    for shard in set(shard_of.values()):
        save_file({name: tensor for name, tensor in tensors.items() if shard_of[name] == shard}, folder / shard)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shard_of}))

    class Mirror(BaseHTTPRequestHandler):
        def do_HEAD(self):
            file = folder / self.path.rpartition("/")[2]
            content = file.read_bytes() if "/resolve/" in self.path and file.is_file() else b""
            self.send_response(200 if content else 404)
            found = {"ETag": hashlib.sha1(content).hexdigest()} if content else {"X-Error-Code": "EntryNotFound"}
            for name, value in {**found, "X-Repo-Commit": "a" * 40, "Content-Length": len(content)}.items():
                self.send_header(name, value)
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": tmp_path / "hub"}
        (exported,) = json_lines("export", "team/tiny", **hub)
        server.shutdown()
    assert exported["digest"] == export(folder).digest
