"""A reverse proxy in front of an allotd, which can be made to time out as nginx does."""
import contextlib
import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import psycopg2

SLOW = b"slow database"


@contextlib.contextmanager
def impatient_proxy(daemon):
    """Gives the proxy's server. The first write whose body has SLOW gets a 504 while it waits for a lock
    in the database. The lock is then released, so the write goes on and nobody hears the answer."""
    upstream = urlsplit(daemon.url)

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            is_slow = SLOW in body and "dry_run" not in self.path and not server.timeouts
            with contextlib.ExitStack() as stack:
                connection = http.client.HTTPConnection(upstream.netloc, timeout=0.5 if is_slow else 60)
                stack.callback(connection.close)
                if is_slow:
                    holder = psycopg2.connect(daemon.settings["database"])
                    stack.callback(holder.close)
                    holder.cursor().execute("LOCK entries IN SHARE MODE")
                connection.request(self.command, self.path, body or None, dict(self.headers))
                try:
                    self.relay(connection.getresponse())
                except TimeoutError:
                    server.timeouts += 1
                    self.send_error(504)

        def relay(self, reply):
            content = reply.read()
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                if name.lower() not in ("connection", "transfer-encoding"):
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        server.url, server.timeouts = f"http://127.0.0.1:{server.server_port}{upstream.path}", 0
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server
        finally:
            server.shutdown()
