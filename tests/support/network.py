"""Proxies on loopback: one that delays, as a campus network does, and one that speaks SOCKS."""

import asyncio
import threading
from contextlib import contextmanager, suppress


async def _pass_on(reader, writer, delay):
    loop = asyncio.get_running_loop()
    with suppress(OSError):
        while data := await reader.read(1 << 16):
            loop.call_later(delay, lambda data=data: writer.is_closing() or writer.write(data))
    await asyncio.sleep(delay + 0.01)
    writer.close()


@contextmanager
def _relay(port, delay, greet=None):
    """Yields its own port. Whatever a client asks for, it is joined to `port` on loopback."""
    ready, writers = threading.Event(), []
    found = {}

    async def join(reader, writer):
        with suppress(OSError, asyncio.CancelledError):
            writers.append(writer)
            if greet:
                await greet(reader, writer)
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
            writers.append(far_writer)
            await asyncio.gather(_pass_on(reader, far_writer, delay), _pass_on(far_reader, writer, delay))

    async def serve():
        server = await asyncio.start_server(join, "127.0.0.1", 0, backlog=1024)
        found.update(port=server.sockets[0].getsockname()[1], loop=asyncio.get_running_loop(), stop=asyncio.Event())
        ready.set()
        await found["stop"].wait()
        server.close()
        for writer in writers:
            writer.transport.abort()

    thread = threading.Thread(target=lambda: asyncio.run(serve()), daemon=True)
    thread.start()
    ready.wait()
    try:
        yield found["port"]
    finally:
        found["loop"].call_soon_threadsafe(found["stop"].set)
        thread.join()


@contextmanager
def delayed(url, round_trip):
    """The address at which a server answers `round_trip` seconds later."""
    with _relay(int(url.rpartition(":")[2]), round_trip / 2) as port:
        yield f"http://127.0.0.1:{port}"


@contextmanager
def socks_proxy(url):
    """Yields its port, and the host names that it was asked for. See RFC 1928."""
    asked = []

    async def greet(reader, writer):
        await reader.readexactly((await reader.readexactly(2))[1])
        writer.write(b"\5\0")
        length = (await reader.readexactly(5))[4]
        asked.append((await reader.readexactly(length + 2))[:-2].decode())
        writer.write(b"\5\0\0\1" + bytes(6))

    with _relay(int(url.rpartition(":")[2]), 0, greet) as port:
        yield port, asked
