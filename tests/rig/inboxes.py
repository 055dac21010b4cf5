"""A mail server and a webhook's receiver, on loopback. Use each in a `with`."""
import base64
import contextlib
import email
import email.policy
import http.server
import socketserver
import ssl
import threading


class _Inbox(socketserver.ThreadingTCPServer):
    """`tried` has all that was sent, and `taken` what was accepted: nothing while `refuses` is set."""
    daemon_threads = True

    def __init__(self, handler, scheme, certified):
        self.tls = certified and ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        if certified:
            self.tls.load_cert_chain(certified / "cert.pem", certified / "key.pem")
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"{scheme}://127.0.0.1:{self.server_address[1]}"
        self.tried, self.taken, self.logins, self.refuses = [], [], [], False
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def get_request(self):
        connection, address = super().get_request()
        is_tls_at_once = self.url.startswith(("https:", "smtps:"))
        return self.tls.wrap_socket(connection, server_side=True) if is_tls_at_once else connection, address

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def take(self, item):
        is_taken = not self.refuses
        self.tried.append(item)
        if is_taken:
            self.taken.append(item)
        return is_taken


class _Smtp(socketserver.StreamRequestHandler):
    def say(self, line):
        self.wfile.write(line.encode() + b"\r\n")

    def read_mail(self, recipients):
        self.say("354 go on")
        lines = iter(lambda: self.rfile.readline() or b".\r\n", b".\r\n")
        mail = email.message_from_bytes(b"".join(line.removeprefix(b".") for line in lines),
                                        policy=email.policy.default)
        mail.recipients, mail.came_by_tls = recipients, isinstance(self.request, ssl.SSLSocket)
        self.say("250 taken" if self.server.take(mail) else "451 not now")

    def start_tls(self):
        self.say("220 go on")
        with contextlib.suppress(OSError), self.server.tls.wrap_socket(self.request, True) as self.request:
            self.setup()
            self.converse()

    def handle(self):
        self.say("220 ready")
        self.converse()

    def converse(self):
        recipients = []
        for line in self.rfile:
            if line.startswith(b"RCPT"):
                recipients.append(line.decode().strip().removeprefix("RCPT TO:").strip("<>"))
            if line.startswith(b"EHLO"):
                self.say("250-here\r\n" + "250-STARTTLS\r\n" * bool(self.server.tls) + "250 AUTH PLAIN")
            elif line.startswith(b"STARTTLS"):
                return self.start_tls()
            elif line.startswith(b"AUTH"):
                self.say("334 ")
                self.server.logins.append(base64.b64decode(self.rfile.readline()).decode().split("\0")[1:])
                self.say("235 welcome")
            elif line.startswith(b"DATA"):
                self.read_mail(recipients)
            else:
                self.say("221 bye" if line.startswith(b"QUIT") else "250 fine")


class _Hook(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204 if self.server.take((self.headers, body)) else 503)
        self.end_headers()

    def log_message(self, *_):
        pass


def mail_server(scheme="smtp", certified=None):
    """`certified` is a folder that make_certificate has filled."""
    return _Inbox(_Smtp, scheme, certified)


def webhook_server(certified=None):
    return _Inbox(_Hook, "https" if certified else "http", certified)
