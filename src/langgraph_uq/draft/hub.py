"""A model's files from the Hugging Face hub."""

from pathlib import Path

from langgraph_uq.draft.architecture import read_architecture
from langgraph_uq.errors import DraftError

_FILES = ["config.json", "tokenizer.json", "model*.safetensors"]


def download(name: str, revision: str | None) -> Path:
    import huggingface_hub as client

    unreachable = None
    # The client raises many unrelated types, which differ between its versions.
    try:
        # One quick request first: with no network, a download retries for half a minute.
        client.get_hf_file_metadata(client.hf_hub_url(name, "config.json", revision=revision))
    except Exception as error:
        unreachable = error
    offline = unreachable is not None
    try:
        config = client.hf_hub_download(name, "config.json", revision=revision, local_files_only=offline)
        read_architecture(Path(config), name)
        return Path(client.snapshot_download(name, revision=revision, allow_patterns=_FILES, local_files_only=offline))
    except DraftError:
        raise
    except Exception as error:
        cause = unreachable or error
        detail = (str(cause).strip() or "no details").splitlines()[0][:200]
        raise DraftError(
            f"could not download {name} from the Hugging Face hub ({type(cause).__name__}: {detail}). "
            "Check the name and the network, or give a folder that `langgraph-uq export -o` wrote elsewhere."
        ) from cause
