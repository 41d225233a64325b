"""A model's files from the Hugging Face hub."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from langgraph_uq.draft.architecture import read_architecture
from langgraph_uq.errors import DraftError

_WEIGHTS = "model.safetensors"


def download(name: str, revision: str | None) -> Path:
    import huggingface_hub as client

    unreachable = None
    # The client raises many unrelated types, which differ between its versions.
    try:
        # One quick request first: with no network, a download retries for half a minute.
        client.get_hf_file_metadata(client.hf_hub_url(name, "config.json", revision=revision))
    except Exception as error:
        unreachable = error
    # Files are asked for by name, since a mirror may serve them and still not list a repository.
    fetch = partial(client.hf_hub_download, name, revision=revision, local_files_only=unreachable is not None)
    try:
        config = Path(fetch("config.json"))
        read_architecture(config, name)
        if any(Path(fetch(file)).parent != config.parent for file in ("tokenizer.json", *_weight_files(fetch))):
            raise DraftError(f"{name} changed on the hub while it was downloading: try again, or set revision=")
        return config.parent
    except DraftError:
        raise
    except Exception as error:
        cause = unreachable or error
        detail = (str(cause).strip() or "no details").splitlines()[0][:200]
        raise DraftError(
            f"could not download {name} from the Hugging Face hub ({type(cause).__name__}: {detail}). "
            "Check the name and the network, or give a folder that `langgraph-uq export -o` wrote elsewhere."
        ) from cause


def _weight_files(fetch: Callable[[str], str]) -> list[str]:
    from huggingface_hub.errors import EntryNotFoundError

    try:
        fetch(_WEIGHTS)
    except EntryNotFoundError:
        return sorted(set(json.loads(Path(fetch(f"{_WEIGHTS}.index.json")).read_bytes())["weight_map"].values()))
    return [_WEIGHTS]
