"""A private PostgreSQL."""
import contextlib
import itertools
import os
import secrets
import shutil
from pathlib import Path

import psycopg2

from .process import free_ports, run

FAST_AND_UNSAFE = {"fsync": "off", "full_page_writes": "off", "shared_buffers": "64MB"}


def program(name):
    """One of the newest server's programs, which Debian keeps off the PATH."""
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda path: float(path.parts[-3]))
    return found[-1] if found else name


class Postgres:
    """Use it in a `with`. Its databases belong to the role allot, which is no superuser.

    It skips fsync unless `durable`. Other keywords are the server's settings. A folder that an earlier one
    left is taken up again, with its databases.
    """

    def __init__(self, folder, durable=False, **settings):
        self.folder = Path(folder)
        self.data = self.folder / "data"
        self.port, = free_ports(1)
        self.password = secrets.token_hex(12)
        self.settings = {
            "listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": self.folder,
            "max_connections": 200, "password_encryption": "md5",
            **({} if durable else FAST_AND_UNSAFE), **settings,
        }
        self._names = (f"allot{number}" for number in itertools.count(1))

    def __enter__(self):
        is_new = not self.data.exists()
        if is_new:
            self._initialise()
        with open(self.data / "postgresql.conf", "a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in self.settings.items())
        with contextlib.ExitStack() as undo:
            undo.push(self)
            self.start()
            self.sql(f"{'create' if is_new else 'alter'} role allot login password '{self.password}'")
            undo.pop_all()
        return self

    def _initialise(self):
        self.folder.mkdir(mode=0o700)
        if os.geteuid() == 0:
            shutil.chown(self.folder, "postgres")
        self.tool("initdb", "--no-sync", "--username=postgres", "--auth-local=trust", "--auth-host=md5",
                  "--encoding=UTF8", "--locale=C.UTF-8", self.data)

    def __exit__(self, *_):
        if self.running:
            self.stop("immediate")

    def tool(self, name, *arguments):
        """Run one of PostgreSQL's programs as the server's owner, which may not be root."""
        owner = {"user": "postgres", "group": "postgres", "extra_groups": []} if os.geteuid() == 0 else {}
        return run(program(name), *arguments, cwd=self.folder, start_new_session=True, **owner)

    @property
    def running(self):
        return (self.data / "postmaster.pid").exists()

    def start(self):
        self.tool("pg_ctl", "start", "--wait", "-D", self.data, "--log", self.folder / "log")

    def stop(self, mode="fast"):
        """The mode "immediate" is a crash."""
        self.tool("pg_ctl", "stop", "--wait", "-D", self.data, "--mode", mode)

    def sql(self, query, *parameters, database="postgres"):
        """Run a statement as the superuser. Gives its rows as tuples."""
        connection = psycopg2.connect(host=self.folder, port=self.port, user="postgres", dbname=database)
        with contextlib.closing(connection):
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(query, parameters or None)
            return cursor.fetchall() if cursor.description is not None else []

    def create_database(self):
        name = next(self._names)
        self.sql(f"create database {name} owner allot")
        return name

    def drop_database(self, name):
        self.sql(f"drop database if exists {name} with (force)")

    def url(self, database):
        return f"postgresql://allot:{self.password}@127.0.0.1:{self.port}/{database}"
