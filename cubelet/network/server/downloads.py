"""Sends one client the bundles that it has asked for."""

from collections import deque
from collections.abc import Iterator

from cubelet.network import messages
from cubelet.network.messages import Listing, Piece
from cubelet.network.server.assets import SharedAssets
from cubelet_core.errors import NetworkError
from cubelet_core.network.listener import Listener

_PIECE = 1 << 17  # bytes of a file in a message
_MESSAGES_AT_ONCE = 32  # in one step, if they are small


class Downloads:
    def __init__(self, listener: Listener, client: int, assets: SharedAssets, *, for_page: bool) -> None:
        self._listener, self._client, self._assets, self._for_page = listener, client, assets, for_page
        self._fetched: set[str] = set()
        self._sent: set[bytes] = set()  # digests; bundles may share a file
        self._waiting: deque[Iterator[Listing | Piece | None]] = deque()

    def fetch(self, bundles: list[str]) -> None:
        for bundle in bundles:
            if bundle in self._fetched or bundle not in self._assets:
                raise NetworkError("it asked for files twice, or for some that were not offered")
            self._fetched.add(bundle)
            self._waiting.append(self._messages(bundle))

    def send_some(self) -> None:
        """Files go only as fast as the link takes them, so that snapshots do not wait behind them."""
        for _ in range(_MESSAGES_AT_ONCE):
            if not self._waiting or self._listener.unsent(self._client) > 2 * _PIECE:
                return
            try:
                if (message := next(self._waiting[0])) is None:
                    return
                self._listener.send(self._client, messages.encode(message))
            except StopIteration:
                self._waiting.popleft()

    def _messages(self, bundle: str) -> Iterator[Listing | Piece | None]:
        """None while it is being unpacked."""
        while (contents := self._assets.contents(bundle, for_page=self._for_page)) is None:
            yield None
        yield Listing(bundle, {name: (digest, len(content)) for name, (digest, content) in contents.items()})
        for digest, content in contents.values():
            if digest not in self._sent:
                self._sent.add(digest)
                for start in range(0, len(content) or 1, _PIECE):
                    yield Piece(digest, content[start : start + _PIECE])
