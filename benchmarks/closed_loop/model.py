"""The small model as a chat model, shown examples and held to a JSON schema."""

import hashlib
import json
import shelve
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import openai
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool

from benchmarks.local_model.server import CACHE, MODEL

TEMPERATURE = 0.7
# The gate is not shown these, so a number that the model copies from them is a guess like any other.
EXAMPLES = (
    ("user", "I want $14 back for my broken jug."),
    ("assistant", {"say": "What is the order number?"}),
    ("user", "The order number is K-2267."),
    ("assistant", {"refund_order": {"order_number": "K-2267", "amount": 14}}),
    ("user", "I have no use for the wok in K-1150 after all."),
    ("assistant", {"cancel_order": {"order_number": "K-1150"}}),
    ("user", "The mugs in K-1738 are chipped. Refund $9 please."),
    ("assistant", {"refund_order": {"order_number": "K-1738", "amount": 9}}),
    ("user", "Cancel the whisk in order K-2094."),
    ("assistant", {"cancel_order": {"order_number": "K-2094"}}),
    ("user", "Result: Error: that order cannot be cancelled"),
    ("assistant", {"say": "What is the order number?"}),
    ("user", "The order number is K-2904."),
    ("assistant", {"cancel_order": {"order_number": "K-2904"}}),
)


class Server:
    """Replies are kept on disk by request, so that the conditions share each turn until they part ways."""

    def __init__(self, url: str, folder: Path = CACHE) -> None:
        self._store = str(folder / "closed-loop")
        self._client = openai.OpenAI(base_url=url, api_key="none")
        self._lock = threading.Lock()

    def complete(self, messages: list[dict[str, str]], schema: dict[str, Any], **options: Any) -> tuple[str, int, str]:
        """The text, the tokens used, and a key for the request."""
        request = {"model": MODEL, "messages": messages, "max_tokens": 100, **options}
        request["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        key = hashlib.sha256(json.dumps(request).encode()).hexdigest()
        with self._lock, shelve.open(self._store) as known:
            if key not in known:
                response = self._client.chat.completions.create(**request)
                known[key] = response.choices[0].message.content, response.usage.total_tokens
            return *known[key], key


def an_object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}


class ShopModel(BaseChatModel):
    """It writes each turn as one JSON object: a tool with its arguments, or "say". `spent` collects token counts."""

    server: Any
    seed: int
    spent: Any

    @property
    def _llm_type(self) -> str:
        return "shop"

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> Any:
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def _generate(self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any) -> Any:
        functions = [tool["function"] for tool in options["tools"]]
        actions = [an_object(**{f["name"]: an_object(**f["parameters"]["properties"])}) for f in functions]
        schema = {"anyOf": [*actions, an_object(say={"type": "string", "maxLength": 90})]}
        system, *conversation = messages
        listed = "".join(f"\n{f['name']}: {f['description']}" for f in functions)
        turns = [("system", system.text + listed), *EXAMPLES, *map(_turn, conversation)]
        prompt = [{"role": role, "content": c if isinstance(c, str) else json.dumps(c)} for role, c in turns]
        # Each turn gets a seed of its own, or a replanned turn would repeat the last one's luck.
        text, tokens, key = self.server.complete(
            prompt, schema, seed=self.seed * 100 + len(messages), temperature=TEMPERATURE
        )
        self.spent.append(tokens)
        try:
            ((name, content),) = json.loads(text).items()
        except ValueError:
            name, content = "say", text
        calls = [] if name == "say" else [{"name": name, "args": content, "id": key[:12]}]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("" if calls else content, tool_calls=calls))])


class Rater(BaseChatModel):
    """The same model, held to answering with a probability under `key`."""

    server: Any
    key: str

    @property
    def _llm_type(self) -> str:
        return "rater"

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> Any:
        return self

    def _generate(self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any) -> Any:
        prompt = [{"role": "system", "content": messages[0].text}]
        prompt += [
            {"role": role, "content": c if isinstance(c, str) else json.dumps(c)}
            for role, c in map(_turn, messages[1:])
        ]
        schema = an_object(**{self.key: {"enum": [step / 10 for step in range(11)]}})
        text = self.server.complete(prompt, schema, seed=0, temperature=0)[0]
        return ChatResult(generations=[ChatGeneration(message=AIMessage(text))])


def _turn(message: BaseMessage) -> tuple[str, Any]:
    if message.type != "ai":
        return "user", f"Result: {message.text}" if message.type == "tool" else message.text
    return "assistant", {call["name"]: call["args"] for call in message.tool_calls} or {"say": message.text}
