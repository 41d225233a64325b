import subprocess
import sys

import pytest
from safetensors.numpy import load_file, save_file

from langgraph_uq import DraftError, DraftModel, Monitor
from langgraph_uq.draft.export import export
from tests.support.commands import refusal, run_command
from tests.support.servers import dead_address
from tests.support.tiny_llama import write_tiny_llama


@pytest.fixture(autouse=True)
def cache(own_cache):
    return own_cache


def test_an_export_is_reused_until_its_source_changes(tmp_path):
    source = write_tiny_llama(tmp_path / "model")
    first = export(source)
    written = (first.folder / "model.onnx").stat().st_mtime_ns
    assert export(source) == first and (first.folder / "model.onnx").stat().st_mtime_ns == written
    assert export(write_tiny_llama(source, seed=1)).digest != first.digest


def test_a_damaged_export_in_the_cache_is_made_again(tiny_source):
    weights = export(tiny_source).folder / "weights.bin"
    size = weights.stat().st_size
    weights.write_bytes(b"cut")
    with pytest.raises(DraftError, match="incomplete"):
        export(weights.parent)
    assert (export(tiny_source).folder / "weights.bin").stat().st_size == size


def test_processes_that_start_together_export_once_and_never_import_torch(tiny_source, cache):
    code = (
        "import sys; from langgraph_uq import Monitor;"
        f"monitor = Monitor(draft={str(tiny_source)!r});"
        "turn = monitor.assess([{'role': 'assistant', 'tool_calls': [{'id': '1', 'name': 'pay', 'args': {}}]}]);"
        "assert not {'torch', 'sklearn', 'langgraph'} & set(sys.modules);"
        "print(turn.signals['draft.call_surprisal'])"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    outputs = [
        process.communicate() for process in [subprocess.Popen([sys.executable, "-c", code], **pipes) for _ in "abc"]
    ]
    assert len({float(out) for out, _ in outputs}) == 1
    assert sum("Exporting" in progress for _, progress in outputs) == 1
    assert len([path for path in cache.iterdir() if path.is_dir()]) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model_type": "gpt2"}, "architecture is 'gpt2'"),
        ({"rope_scaling": {"rope_type": "yarn"}}, "rotary"),
        ({"use_sliding_window": True}, "sliding window"),
        ({"num_hidden_layers": 3}, r"lack model\.layers\.2"),
        ({"num_key_value_heads": 4}, "do not have the shape"),
        ({"hidden_size": None}, "cannot be read"),
    ],
)
def test_a_model_that_cannot_be_exported_says_why_and_leaves_nothing(tmp_path, cache, change, cause):
    with pytest.raises(DraftError, match=cause):
        export(write_tiny_llama(tmp_path / "model", **change))
    assert not [path for path in cache.iterdir() if path.is_dir()]


def test_the_command_writes_a_folder_and_keeps_a_users_files(tiny_source, tmp_path):
    done = run_command("export", tiny_source, "-o", tmp_path / "out")
    assert export(done.stdout.strip()).shape.layers == 2
    assert "already holds other files" in refusal("export", tiny_source, "-o", tiny_source)
    assert "not a folder" in refusal("export", tmp_path / "nowhere")


def test_a_model_has_one_digest_in_every_precision_and_an_export_keeps_its_own(tiny_source):
    exports = [export(tiny_source, precision=precision) for precision in ("int8", "float16", "float32")]
    assert len({each.digest for each in exports}) == 1 and len({each.folder for each in exports}) == 3
    with pytest.raises(DraftError, match="was exported as float16"):
        Monitor(draft=DraftModel(exports[1].folder, precision="int8"))


def test_less_is_put_in_8_bits_where_they_would_change_the_scores(tiny_source, tmp_path, caplog):
    assert export(tiny_source).int8
    source = write_tiny_llama(tmp_path / "fragile")
    tensors = load_file(source / "model.safetensors")
    # One channel dwarfs the others, and every norm removes it: what is left is lost in rounding.
    tensors["model.embed_tokens.weight"][:, 0] = 3000
    for name in (name for name in tensors if "norm" in name):
        tensors[name] *= 300
        tensors[name][0] = 0
    save_file(tensors, source / "model.safetensors")
    assert export(source).int8 == [] and "exported in float32" in caplog.text


def test_no_network_is_a_clear_error(tmp_path):
    with dead_address() as hub:
        done = run_command("export", "some/model", HF_ENDPOINT=hub, HF_HOME=tmp_path / "hub")
    assert done.returncode == 2 and "could not download some/model" in done.stderr.splitlines()[-1]
