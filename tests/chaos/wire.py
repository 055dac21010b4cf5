"""A proxy in front of PostgreSQL that knows which statement is passing, and can spring a trap there.

A step is named "WORK/STATEMENT", such as "batch/commit".
"WORK/answer" lies between the commit and its answer.
"""
import contextlib
import socket
import struct
import threading

# The statement by which each kind of transaction is known. Its steps are counted from there on.
WORKS = {"prefer_indexes": "batch", "store_reply": "write", "remember_limit": "limit", "script": "script"}
MESSAGES = {b"d": "copy_data", b"c": "copy_done"}


def statement_in(kind, body):
    if kind == b"B":
        return body.split(b"\0")[1].decode().rpartition(".")[2]
    if kind == b"Q":
        return "copy" if body.startswith(b"COPY") else "" if body.startswith(b"ROLLBACK") else "script"
    return MESSAGES.get(kind)


class Link:
    """One connection."""

    def __init__(self, wire, client):
        self.wire, self.client = wire, client
        self.server = socket.create_connection(("127.0.0.1", wire.server_port))
        self.work, self.is_hung, self.is_polling = None, False, False
        for end in (self.client, self.server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def cut(self):
        for end in (self.client, self.server):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def hang(self):
        """Both ends stay connected, and hear nothing more."""
        self.is_hung = True

    def serve(self):
        answers = threading.Thread(target=self._pump, args=(self.server, self.client, self._answer_step, 1),
                                   daemon=True)
        answers.start()
        self._pump(self.client, self.server, self._request_step, 0)
        answers.join()
        self.server.close()

    def _request_step(self, kind, body):
        statement = statement_in(kind, body)
        self.is_polling |= statement == "save_polling"
        if statement == "begin" or body.startswith(b"ROLLBACK"):
            self.work = None
        self.work = self.work or WORKS.get(statement)
        return self.work and statement and f"{self.work}/{statement}"

    def _answer_step(self, kind, body):
        if self.work and (kind, body) == (b"C", b"COMMIT\0"):
            step, self.work = f"{self.work}/answer", None
            return step

    def _pump(self, source, target, step_of, kind_bytes):
        """A client's first message alone has no byte for its kind."""
        def send(data):
            if data and not self.is_hung:
                target.sendall(data)

        held = b""
        with contextlib.suppress(OSError):
            while received := source.recv(1 << 16):
                held, sent, at = held + received, 0, 0
                while len(held) >= at + kind_bytes + 4:
                    end = at + kind_bytes + struct.unpack_from("!I", held, at + kind_bytes)[0]
                    if end > len(held):
                        break
                    step = step_of(held[at:at + kind_bytes], held[at + kind_bytes + 4:end])
                    if trap := step and self.wire.take_trap(step):
                        send(held[sent:at])
                        sent = at
                        trap.spring(self)
                    at, kind_bytes = end, 1
                send(held[sent:at])
                held = held[at:]
        self.cut()


class Trap:
    def __init__(self, action):
        self.action, self.sprung = action, threading.Event()

    def spring(self, link):
        self.sprung.set()
        self.action(link)


class Wire:
    """Use it in a `with`. .steps has every step that has passed."""

    def __init__(self, postgres):
        self.postgres, self.server_port = postgres, postgres.port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.links, self.steps, self.traps = set(), set(), {}

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.each_link(Link.cut)

    def url(self, database):
        direct = self.postgres.url(database) + "?sslmode=disable&gssencmode=disable"
        return direct.replace(f":{self.server_port}/", f":{self.listener.getsockname()[1]}/")

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=self.listener.accept()[:1], daemon=True).start()

    def _serve(self, client):
        with client, contextlib.suppress(ConnectionError):
            link = Link(self, client)
            self.links.add(link)
            link.serve()
            self.links.remove(link)

    def each_link(self, action):
        """Gives how many there were."""
        return len([action(link) for link in list(self.links)])

    @property
    def is_polling(self):
        return any(link.is_polling for link in list(self.links))

    def set_trap(self, step, action):
        """`action` gets the Link, once, just before the step would pass."""
        trap = self.traps[step] = Trap(action)
        return trap

    def take_trap(self, step):
        self.steps.add(step)
        return self.traps.pop(step, None)
