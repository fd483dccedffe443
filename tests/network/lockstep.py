"""A server and its clients in one thread, joined by links whose delay is counted in steps."""

import itertools
import random
from collections import deque

import numpy as np

from cubelet import (
    App,
    Camera,
    CharacterController,
    Collider,
    Material,
    MeshRenderer,
    RigidBody,
    Transform,
)
from cubelet.network.client.client import Client
from cubelet.network.client.sockets import GOING_AWAY, LOST, REFUSED, Closed
from cubelet.network.server.server import Server
from cubelet_core.network.events import Joined, Left, Received


class Pipe:
    """One direction of a link. Like TCP, it keeps the order."""

    def __init__(self, net):
        self.net, self.items, self.log = net, deque(), []

    def put(self, item):
        net = self.net
        self.items.append((net.steps + net.delay + net.random.randint(0, net.jitter), item))

    def get(self):
        return self.items.popleft()[1] if self.items and self.items[0][0] <= self.net.steps else None


class Link:
    """A client's socket."""

    def __init__(self, net, first):
        self.number, self.up, self.down = next(net.numbers), Pipe(net), Pipe(net)
        self.is_open, self.unsent = True, 0
        net.links[self.number] = self
        self.up.put(Joined(self.number, ""))
        if first is not None:
            self.send(first)

    def receive(self):
        return self.down.get()

    def send(self, message):
        if self.is_open:
            self.up.log.append(message)
            self.up.put(Received(self.number, message))

    def end(self, closed):
        if self.is_open:
            self.is_open, self.closed = False, closed
            self.up.put(Left(self.number, closed.reason))
            self.down.put(closed)

    def close(self):
        self.end(Closed(1000, ""))

    def cut(self, *, noticed_by_server=True):
        self.up.items.clear()
        self.down.items.clear()
        self.end(Closed(LOST, ""))
        if not noticed_by_server:
            self.up.items.clear()


class Net:
    """It is the server's listener too."""

    address = "http://127.0.0.1/test/"

    def __init__(self, delay=0, jitter=0):
        self.delay, self.jitter, self.steps, self.random = delay, jitter, 0, random.Random(1)
        self.numbers, self.links = itertools.count(1), {}
        self.app, self.server, self.clients = None, None, []

    def now(self):
        return self.steps / 60

    def serve(self, app, player=None, **options):
        self.app, self.server = app, Server(app, self, player, now=self.now, **options)
        return self.server

    def join(self, name="", **options):
        client = Client(lambda first: Link(self, first), "server", name, now=self.now, threads=1, **options)
        self.clients.append(client)
        self.until(lambda: client.connected)
        return client

    def link_of(self, client):
        return client._connection._socket

    def leave(self, client):
        self.clients.remove(client)
        client.close()

    def step(self, count=1):
        for _ in range(count):
            self.steps += 1
            for app in (self.app, *self.clients):
                app.step()

    def until(self, condition, most=600):
        for _ in range(most):
            if condition():
                return
            self.step()
        raise AssertionError("it never came about")

    def catch_up(self):
        """Long enough for what has happened on the server to show on the clients."""
        self.step(14 + 3 * (self.delay + self.jitter))

    def end(self):
        for each in (*self.clients, self.server, self.app):
            if each:
                each.close()

    # As a listener

    def poll(self):
        return [event for link in list(self.links.values()) for event in iter(link.up.get, None)]

    def send(self, client, data):
        if (link := self.links[client]).is_open:
            link.down.log.append(data)
            link.down.put(data)

    def unsent(self, client):
        return self.links[client].unsent

    def drop(self, client, reason):
        self.links[client].end(Closed(REFUSED, reason))

    def close(self):
        for link in self.links.values():
            link.end(Closed(GOING_AWAY, "the server has stopped"))


def yard(*crates, player=True, physics="rapier"):
    """A floor whose top is at 0, crates of a metre at these x and z, and a character at the origin."""
    app = App(physics=physics, threads=1)
    app.world.spawn(Transform((0, -0.5, 0), scale=(60, 1, 60)), MeshRenderer(), Collider(), name="Floor")
    for x, z in crates:
        look = MeshRenderer(material=Material(color="#c98a4b"))
        app.world.spawn(Transform((x, 0.5, z)), look, RigidBody(mass=10), name="Crate")
    if player:
        body = Transform((0, 0.9, 0), scale=(0.6, 1.8, 0.6))
        app.world.spawn(body, MeshRenderer(), CharacterController(max_speed=3), name="Walker")
    app.world.spawn(Transform((0, 6, -9)), Camera(look_at=(0, 0, 0)), name="Camera")
    return app


def position(app, entity):
    return app.world.get(entity, Transform).position.copy()


def disagreement(server, client):
    """The most that any entity's world matrix differs by: metres, for an entity of about a metre."""
    server.update()
    client.update()
    gaps = [
        np.abs(transform.matrix - client.world.get(entity, Transform).matrix).max()
        for entity, transform in server.world.query(Transform)
    ]
    return max(gaps)
