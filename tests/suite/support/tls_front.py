"""Puts TLS in front of a port on loopback, and prints its own port. It ends when its stdin does."""

import asyncio
import ssl
import sys


async def relay(reader, writer):
    while data := await reader.read(65536):
        writer.write(data)
        await writer.drain()
    writer.close()


async def main(certificate, key, port):
    async def connect(client_reader, client_writer):
        reader, writer = await asyncio.open_connection("127.0.0.1", int(port))
        await asyncio.gather(relay(client_reader, writer), relay(reader, client_writer), return_exceptions=True)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = await asyncio.start_server(connect, "127.0.0.1", 0, ssl=context)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


asyncio.run(main(*sys.argv[1:]))
