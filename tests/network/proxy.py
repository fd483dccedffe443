"""A bad link on loopback: a TCP proxy that delays, jitters, stalls and cuts."""

import asyncio
import random
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Proxy:
    """Stands before the server at `address`. Its own `address` has another port, as a tunnel has.

    `delay` and `jitter` are seconds each way. Bytes keep their order.
    With an `ssl.SSLContext` as `tls`, it is a reverse proxy that does TLS.
    """

    def __init__(self, address, delay=0.1, jitter=0.02, tls=None):
        self._delay, self._jitter, self._random = delay, jitter, random.Random(0)
        self._target = urlsplit(address).port
        self._writers, self._is_refusing = set(), False
        self._flowing = asyncio.Event()
        self._flowing.set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        starting = asyncio.start_server(self._link, "127.0.0.1", 0, ssl=tls)
        self._server = asyncio.run_coroutine_threadsafe(starting, self._loop).result()
        port = self._server.sockets[0].getsockname()[1]
        self.address = address.replace(f":{self._target}", f":{port}", 1).replace("http", "https", bool(tls))

    def cut(self, refuse=False):
        """Break every connection, losing what is on its way. With `refuse`, new ones too, until `restore`."""
        self._is_refusing = refuse
        self._call(self._cut)

    def stall(self):
        """Pass nothing on until `restore`, and tell neither end, as when a cable is pulled."""
        self._call(self._flowing.clear)

    def restore(self):
        self._is_refusing = False
        self._call(self._flowing.set)

    def close(self):
        asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def _call(self, action):
        async def call():
            action()

        asyncio.run_coroutine_threadsafe(call(), self._loop).result()

    def _cut(self):
        for writer in self._writers:
            writer.transport.abort()

    async def _shut_down(self):
        self._server.close()
        self._cut()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    async def _link(self, from_client, to_client):
        writers = {to_client}
        self._writers.add(to_client)
        with suppress(Exception, asyncio.CancelledError):
            if not self._is_refusing:
                from_server, to_server = await asyncio.open_connection("127.0.0.1", self._target)
                writers.add(to_server)
                self._writers.add(to_server)
                async with asyncio.TaskGroup() as group:
                    for reader, writer in ((from_client, to_server), (from_server, to_client)):
                        on_its_way = asyncio.Queue(256)  # bounded, so that a sender feels a slow link
                        group.create_task(self._take(reader, on_its_way))
                        group.create_task(self._give(on_its_way, writer))
        for writer in writers:
            writer.close()
        self._writers -= writers

    async def _take(self, reader, on_its_way):
        while True:
            data = await reader.read(1 << 14)
            due = self._loop.time() + self._delay + self._random.uniform(-self._jitter, self._jitter)
            await on_its_way.put((due, data))
            if not data:
                return

    async def _give(self, on_its_way, writer):
        while True:
            due, data = await on_its_way.get()
            await asyncio.sleep(due - self._loop.time())
            await self._flowing.wait()
            if not data:
                return writer.write_eof() if writer.can_write_eof() else writer.close()  # TLS cannot
            writer.write(data)
            await writer.drain()
