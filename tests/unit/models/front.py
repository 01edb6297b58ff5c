"""Puts TLS in front of a port of 127.0.0.1, and a proxy that wants a password in front of that.

Usage: front.py PORT CERTIFICATE KEY USER:PASSWORD

It prints the ports of TLS, the proxy, and the proxy behind TLS, and then each CONNECT request. Whatever host the proxy
is asked for, it connects only to its own TLS port.
"""

import asyncio
import base64
import functools
import ssl
import sys

LIFETIME_SECONDS = 200


async def pour(reader, writer):
    try:
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
    except OSError:
        pass
    finally:
        writer.close()


async def relay(reader, writer, port):
    far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
    await asyncio.gather(pour(reader, far_writer), pour(far_reader, writer))


async def tunnel(reader, writer, port, login):
    head = await reader.readuntil(b"\r\n\r\n")
    print(head.decode(), flush=True)
    credentials = b"Proxy-Authorization: Basic " + base64.b64encode(login.encode()) + b"\r\n"
    if head.startswith(b"CONNECT ") and credentials in head:
        writer.write(b"HTTP/1.1 200 Connected\r\nRetry-After: 3600\r\n\r\n")  # that is not the API's header
        await relay(reader, writer, port)
    else:
        writer.write(b"HTTP/1.1 407 Who?\r\nProxy-Authenticate: Basic\r\nContent-Length: 0\r\n\r\n")
        writer.close()


def port_of(server):
    return server.sockets[0].getsockname()[1]


async def main(port, certificate, key, login):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    tls = await asyncio.start_server(lambda *ends: relay(*ends, int(port)), "127.0.0.1", 0, ssl=context)
    serve_tunnel = functools.partial(tunnel, port=port_of(tls), login=login)
    proxy = await asyncio.start_server(serve_tunnel, "127.0.0.1", 0)
    tls_proxy = await asyncio.start_server(serve_tunnel, "127.0.0.1", 0, ssl=context)
    print(port_of(tls), port_of(proxy), port_of(tls_proxy), flush=True)
    await asyncio.sleep(LIFETIME_SECONDS)


asyncio.run(main(*sys.argv[1:]))
