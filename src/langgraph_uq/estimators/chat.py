"""One request to a model, through LangChain or the `openai` client, apart from the user's own run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from langgraph_uq.errors import InputError
from langgraph_uq.messages import as_sent, parse_message

_CUT_SHORT = {"length", "max_tokens", "content_filter"}
_STOP_KEYS = ("finish_reason", "stop_reason", "done_reason")


@dataclass(frozen=True, kw_only=True)
class Request:
    """`draw` numbers a sample, so that a fixed seed or a temperature of 0 does not make all of them alike."""

    messages: Sequence[Any]
    tools: Sequence[Mapping[str, Any]] = ()
    draw: int | None = None
    reply_tokens: int | None = None


class Reply:
    """It is read as it arrives, so one that cannot be read fails its own request and no other."""

    def __init__(self, raw: Any, tokens: int | None, cut: bool) -> None:
        self.raw, self.tokens, self.cut = raw, tokens, cut
        self.message = parse_message(raw)

    @property
    def usable(self) -> bool:
        return not self.cut and bool(self.message.text.strip() or self.message.calls)


class Chat(Protocol):
    def ask(self, request: Request, seconds: float) -> Reply: ...


class OpenAIChat:
    """A model on any OpenAI-compatible server. `options` go into each request."""

    def __init__(self, client: Any, model: str, **options: Any) -> None:
        if not hasattr(client, "with_options") or type(client).__name__.startswith("Async"):
            raise InputError(f"OpenAIChat needs a synchronous openai client, got {type(client).__name__}")
        self._client, self._options = client, {"model": model, **options}

    def ask(self, request: Request, seconds: float) -> Reply:
        options = {**self._options, **_varied(self._options, request), "stream": False}
        if request.tools:
            options.setdefault("tools", request.tools)
        if request.reply_tokens and "max_tokens" not in options:
            options.setdefault("max_completion_tokens", request.reply_tokens)
        client = self._client.with_options(timeout=seconds, max_retries=0)
        response = client.chat.completions.create(messages=list(map(as_sent, request.messages)), **options)
        choice = response.choices[0]
        return Reply(choice.message, response.usage and response.usage.total_tokens, choice.finish_reason in _CUT_SHORT)


class _LangChainChat:
    def __init__(self, model: Any) -> None:
        self._bound: dict[str, Any] = {}
        while hasattr(model, "bound") and hasattr(model, "kwargs"):
            self._bound, model = {**model.kwargs, **self._bound}, model.bound
        self._model = model

    def ask(self, request: Request, seconds: float) -> Reply:
        model, bound = self._model, {**self._bound, **_varied(self._bound, request)}
        settings = {name: getattr(model, name) for name in getattr(type(model), "model_fields", ())}
        # A cache would answer every sample alike, and a streamed request would show in the user's stream.
        changes = {"cache": False, "disable_streaming": True, **_varied(settings, request)}
        if request.reply_tokens and not settings.get("max_tokens"):
            changes["max_tokens"] = request.reply_tokens
        if settings:
            model = model.model_copy(update={name: value for name, value in changes.items() if name in settings})
        if hasattr(model, "root_client"):
            bound.setdefault("timeout", seconds)
        if request.tools and "tools" not in bound and hasattr(model, "bind_tools"):
            model = model.bind_tools(request.tools)
        prompt = [raw if hasattr(raw, "additional_kwargs") else as_sent(raw) for raw in request.messages]
        reply = model.invoke(prompt, {"callbacks": [], "tags": ["nostream"]}, **bound)
        stops = {str(reply.response_metadata.get(key)).lower() for key in _STOP_KEYS}
        cut = not _CUT_SHORT.isdisjoint(stops) or reply.response_metadata.get("status") == "incomplete"
        return Reply(reply, (reply.usage_metadata or {}).get("total_tokens"), cut)


def as_chat(model: object, option: str) -> Chat:
    if isinstance(model, OpenAIChat):
        return model
    if not hasattr(model, "invoke"):
        raise InputError(
            f"{option} must be a LangChain chat model or OpenAIChat(client, name), got {type(model).__name__}"
        )
    return _LangChainChat(model)


def _varied(settings: Mapping[str, Any], request: Request) -> dict[str, Any]:
    """Only what was set is changed, since some models refuse any temperature or seed."""
    changes: dict[str, Any] = {}
    if request.draw is not None and settings.get("temperature") == 0:
        changes["temperature"] = 1.0
    if request.draw is not None and isinstance(settings.get("seed"), int):
        changes["seed"] = settings["seed"] + 1 + request.draw
    return changes
