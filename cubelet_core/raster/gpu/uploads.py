"""When what was sent to the adapter is let go."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

K = TypeVar("K")
V = TypeVar("V")

GRACE_FRAMES = 120  # levels of detail and second cameras swap meshes in and out all the time


class Uploads(Generic[K, V]):
    """Keeps a key's upload until the key is collected, or has been out of use for `GRACE_FRAMES`."""

    def __init__(self, upload: Callable[[K], V]) -> None:
        self._upload = upload
        self._held: WeakKeyDictionary[K, V] = WeakKeyDictionary()
        self._unused_since: WeakKeyDictionary[K, int] = WeakKeyDictionary()
        self._frame = 0

    def __getitem__(self, key: K) -> V:
        if key not in self._held:
            self._held[key] = self._upload(key)
        return self._held[key]

    def set_in_use(self, keys: Iterable[K]) -> None:
        unused = set(self._held).difference(keys)
        self._unused_since = WeakKeyDictionary(
            {key: self._unused_since.get(key, self._frame) for key in unused}
        )

    def next_frame(self) -> None:
        self._frame += 1
        for key, since in list(self._unused_since.items()):
            if self._frame - since > GRACE_FRAMES:
                del self._held[key], self._unused_since[key]
