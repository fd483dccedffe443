"""A bad link on loopback: a TCP proxy that adds delay and jitter, and cuts its connections when told to."""

import queue
import random
import socket
import threading
import time
from contextlib import suppress
from urllib.parse import urlsplit


class Proxy:
    """Each way takes `delay` seconds, and up to `jitter` more. `address` is the server's, by way of this.

    With an `ssl.SSLContext` as `tls`, it is a reverse proxy that does TLS.
    """

    def __init__(self, address, delay=0.1, jitter=0.04, tls=None):
        self._port, self._delay, self._jitter = urlsplit(address).port, delay, jitter
        self._listening = socket.create_server(("127.0.0.1", 0))
        self.address = address.replace(f":{self._port}/", f":{self._listening.getsockname()[1]}/")
        self.address = self.address.replace("http", "https", bool(tls))
        self._sockets, self._random, self._tls = [], random.Random(0), tls
        _start(self._accept)

    def cut(self):
        """What is on its way is lost."""
        sockets, self._sockets = self._sockets, []
        for each in sockets:
            _end(each)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        _end(self._listening)
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listening.accept()
                try:
                    near = self._tls.wrap_socket(near, server_side=True) if self._tls else near
                    far = socket.create_connection(("127.0.0.1", self._port))
                except OSError:
                    near.close()
                    continue
                self._sockets += [near, far]
                for source, target in ((near, far), (far, near)):
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    _start(self._read, source, underway := queue.Queue(1024))
                    _start(self._write, underway, target)

    def _read(self, source, underway):
        data = True
        while data:
            try:
                data = source.recv(1 << 18)
            except OSError:
                data = b""
            underway.put((time.monotonic() + self._delay + self._random.uniform(0, self._jitter), data))

    def _write(self, underway, target):
        with suppress(OSError):
            while True:
                due, data = underway.get()
                time.sleep(max(due - time.monotonic(), 0))
                if not data:
                    return target.shutdown(socket.SHUT_WR)
                target.sendall(data)


def _start(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


def _end(each):
    with suppress(OSError):
        each.shutdown(socket.SHUT_RDWR)
    each.close()
