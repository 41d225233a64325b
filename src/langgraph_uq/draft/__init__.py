"""A small language model in ONNX Runtime that reads text and says how surprising it is.

Only the settings are imported here, so that a monitor without a draft never loads the runtime.
"""

from langgraph_uq.draft.settings import DEFAULT_DRAFT, DraftModel

__all__ = ["DEFAULT_DRAFT", "DraftModel"]
