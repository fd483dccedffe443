"""The user's connection to PyBullet."""

from functools import partial
from numbers import Integral
from typing import Any
from uuid import uuid4

from cubelet_core.errors import InvalidValueError

Client = Any  # anything with PyBullet's functions and constants, whose calls go to one connection

_MARK_KEY = "cubelet"


class _ClientById:
    def __init__(self, client_id: int) -> None:
        from cubelet_core.physics.bullet.library import bullet

        self._bullet, self._id = bullet, client_id

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._bullet, name)
        if callable(found) and not isinstance(found, type):
            found = partial(found, physicsClientId=self._id)
        setattr(self, name, found)
        return found


def client_of(given: object) -> Client:
    """From what `pybullet.connect` returned, a `BulletClient`, or the module itself."""
    if isinstance(given, Integral):
        return _ClientById(int(given))
    if not hasattr(given, "getVisualShapeData"):
        raise InvalidValueError(
            f"a client is the id from pybullet.connect, a BulletClient or pybullet itself, not {given!r:.80}"
        )
    return given


def client_id(client: Client) -> int:
    """The module's functions are bound to none, and use connection 0."""
    return int(getattr(client.getNumBodies, "keywords", {}).get("physicsClientId", 0))


def check_connected(client: Client) -> None:
    if not client.isConnected():
        raise InvalidValueError(f"PyBullet's client {client_id(client)} is not connected")


def body_ids(client: Client) -> list[int]:
    """A client lists the bodies of a batch, and those of other clients, only once it has been synced."""
    listed = _listed(client)
    unlisted = set(range(max(listed, default=-1) + 2)).difference(listed)
    if not any(map(client.getVisualShapeData, unlisted)):
        return listed
    client.syncBodyInfo()
    client.syncUserData()  # which the line above drops
    return _listed(client)


def has_texture(client: Client, texture_id: int) -> bool:
    """Without a GUI, `changeTexture` merely looks the id up. With one it would do harm, so this is False."""
    if client.getConnectionInfo()["connectionMethod"] != client.DIRECT:
        return False
    try:
        client.changeTexture(texture_id, (), 0, 0)
    except client.error:
        return False
    return True


def mark_of(client: Client, body: int) -> bytes:
    """What tells a body from the next of its id. It is kept as user data, which ends with the body."""
    if (found := client.getUserDataId(body, _MARK_KEY)) < 0:
        found = client.addUserData(body, _MARK_KEY, uuid4().hex)
    return bytes(client.getUserData(found))


def _listed(client: Client) -> list[int]:
    return list(map(client.getBodyUniqueId, range(client.getNumBodies())))
