"""A mail server and a webhook's receiver, on loopback. Use each in a `with`."""
import email
import email.policy
import http.server
import socketserver
import threading


class _Inbox(socketserver.ThreadingTCPServer):
    """`tried` has all that was sent, and `taken` what was accepted: nothing while `refuses` is set."""
    daemon_threads = True

    def __init__(self, handler, scheme):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"{scheme}://127.0.0.1:{self.server_address[1]}"
        self.tried, self.taken, self.refuses = [], [], False
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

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
        mail.recipients = recipients
        self.say("250 taken" if self.server.take(mail) else "451 not now")

    def handle(self):
        self.say("220 ready")
        recipients = []
        for line in self.rfile:
            if line.startswith(b"RCPT"):
                recipients.append(line.decode().strip().removeprefix("RCPT TO:").strip("<>"))
            if line.startswith(b"DATA"):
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


def mail_server():
    return _Inbox(_Smtp, "smtp")


def webhook_server():
    return _Inbox(_Hook, "http")
