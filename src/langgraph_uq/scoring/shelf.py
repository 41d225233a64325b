"""Work on recent conversations, kept so that the next turn starts from there."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterable
from typing import Any, Generic, Protocol, TypeVar

_MOST_ITEMS = 64
_MOST_CHARS = 4_000_000


class _Sized(Protocol):
    @property
    def chars(self) -> int: ...


Item = TypeVar("Item", bound=_Sized)


class Shelf(Generic[Item]):
    """An item is taken out while in use, so no two threads ever change one."""

    def __init__(self) -> None:
        self._items: OrderedDict[Hashable, Item] = OrderedDict()
        self._chars = 0
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, tuple[()]]:
        return type(self), ()

    def take(self, keys: Iterable[Hashable]) -> Item | None:
        """The item under the first of these keys that has one."""
        with self._lock:
            return next((self._pop(key) for key in keys if key in self._items), None)

    def put(self, key: Hashable, item: Item) -> None:
        with self._lock:
            if key in self._items:
                self._pop(key)
            self._items[key] = item
            self._chars += item.chars
            while len(self._items) > _MOST_ITEMS or (self._chars > _MOST_CHARS and len(self._items) > 1):
                self._pop(next(iter(self._items)))

    def _pop(self, key: Hashable) -> Item:
        item = self._items.pop(key)
        self._chars -= item.chars
        return item
