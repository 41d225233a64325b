"""Finding where a new view of a conversation goes on from what is already known."""

from collections.abc import Sequence

from langgraph_uq.messages import Message, marks


def first_new(known: Sequence[Message], view: Sequence[Message]) -> int | None:
    """The index in `view` of the first message after `known`, or None if `view` does not continue it.

    `view` may have lost its beginning to trimming or a summary. System messages are not compared,
    since a prompt can be rebuilt on every turn.
    """
    old = [message for message in known if message.role != "system"]
    places = [index for index, message in enumerate(view) if message.role != "system"]
    if not old:
        return 0
    if len(old) <= len(places) and all(_same(m, view[index]) for m, index in zip(old, places, strict=False)):
        return places[len(old) - 1] + 1
    for position in reversed(range(len(places))):
        candidate = view[places[position]]
        if not _same(old[-1], candidate):
            continue
        before = view[places[position - 1]] if position else None
        if (
            (candidate.id is not None and candidate.id == old[-1].id)
            or before is None
            or before.mark == marks.SUMMARY
            or (len(old) > 1 and _same(old[-2], before))
        ):
            return places[position] + 1
    return None


def _same(one: Message, other: Message) -> bool:
    """Middleware may rewrite a reply after it was logged, and keeps its id when it does."""
    return one.digest == other.digest or (one.role == "assistant" and one.id is not None and one.id == other.id)


def unseen(known: Sequence[Message], view: Sequence[Message], start: int) -> list[Message]:
    """What to append to `known`: a system prompt that has changed, then `view` from `start`."""
    prompts = {message.digest for message in known if message.role == "system"}
    changed = [m for m in view[:start] if m.role == "system" and m.digest not in prompts]
    return [*changed, *view[start:]]
