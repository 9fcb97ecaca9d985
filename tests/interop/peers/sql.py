"""PostgreSQL and MariaDB on loopback, and SQLite, as the databases of a JDBC catalog."""

import contextlib
import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

from .process import PeerError, free_port, require

USER = "lake"
PASSWORD = "s3cret &=%+word"


class Sqlite:
    def __init__(self, scratch):
        self._file = scratch / "catalog.sqlite"

    def options(self):
        return {"uri": f"jdbc:sqlite:{self._file}"}

    def run(self, statement):
        with contextlib.closing(sqlite3.connect(self._file, 60, isolation_level=None)) as database:
            return [tuple(map(str, row)) for row in database.execute(statement)]


class _Server:
    """It offers TLS, with a `certificate` that is for the name localhost alone."""

    def __init__(self):
        self._program = self._find_program()
        require(self._program, type(self).__name__, "install the packages of `make interop`")
        self.port = free_port()

    def __enter__(self):
        # Neither server runs as root, and only root can enter pytest's directories then.
        user = "nobody" if os.geteuid() == 0 else None
        with contextlib.ExitStack() as undo:
            self._home = Path(undo.enter_context(tempfile.TemporaryDirectory()))
            if user:
                shutil.chown(self._home, user)
            self.certificate, self._key = self._home / "server.crt", self._home / "server.key"
            log = undo.enter_context((self._home / "server.log").open("wb"))
            launch = {"user": user, "cwd": self._home, "stdout": log, "stderr": log}

            self_sign = [
                "openssl",
                "req",
                "-x509",
                "-newkey",
                "rsa:2048",
                "-nodes",
                "-subj",
                "/CN=localhost",
            ]
            for command in [*self_sign, "-out", self.certificate, "-keyout", self._key], self._init:
                if subprocess.run(command, **launch).returncode != 0:
                    raise self._failure()
            process = undo.enter_context(subprocess.Popen(self._serve, **launch))
            undo.callback(process.send_signal, self._stop_signal)
            deadline = time.monotonic() + 120
            while subprocess.run([*self._client, "SELECT 1"], capture_output=True).returncode != 0:
                if process.poll() is not None or time.monotonic() > deadline:
                    raise self._failure()
                time.sleep(0.05)
            self._add_account()
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *_):
        self._undo.close()

    def _failure(self):
        log = (self._home / "server.log").read_text(errors="replace")
        return PeerError(f"{type(self).__name__} did not start:\n{log}")

    def options(self, query="", *, host="127.0.0.1", port=None):
        uri = f"jdbc:{self.protocol}://{host}:{port or self.port}/{self._database}?{query}"
        return {"uri": uri.removesuffix("?"), "jdbc.user": USER, "jdbc.password": PASSWORD}

    def run(self, statement):
        """Runs it as the administrator, and returns rows of text."""
        done = subprocess.run([*self._client, statement], capture_output=True, encoding="utf-8")
        if done.returncode != 0:
            raise PeerError(done.stderr)
        return [tuple(line.split("\t")) for line in done.stdout.splitlines()]


class Postgresql(_Server):
    protocol = "postgresql"
    in_clear = "sslmode=disable&prepareThreshold=0"  # So that a proxy sees each statement.
    _database = "postgres"
    _stop_signal = signal.SIGQUIT

    def _find_program(self):
        return max(Path("/usr/lib/postgresql").glob("*/bin/postgres"), default=None)

    @property
    def _init(self):
        flags = "-D data -U admin -E UTF8 --no-locale --no-sync --auth-local trust --auth-host md5"
        return [self._program.with_name("initdb"), *flags.split()]

    @property
    def _serve(self):
        flags = f"-D data -h 127.0.0.1 -p {self.port} -F -l -c ssl_key_file={self._key}"
        flags += f" -k {self._home} -c ssl_cert_file={self.certificate} -c wal_level=logical"
        return [self._program, *flags.split()]

    @property
    def _client(self):
        flags = f"-XqAt -h {self._home} -p {self.port} -U admin -d postgres"
        return [self._program.with_name("psql"), *flags.split(), "-F", "\t", "-c"]

    def _add_account(self):
        self.run(f"CREATE USER {USER} PASSWORD '{PASSWORD}'; GRANT ALL ON SCHEMA public TO {USER}")

    def close_connections(self):
        ours = f"pg_stat_activity WHERE usename = '{USER}'"
        return len(self.run(f"SELECT pg_terminate_backend(pid, 60000) FROM {ours}"))

    def has_blocked_statement(self):
        return bool(self.run("SELECT 1 FROM pg_locks WHERE NOT granted"))

    @staticmethod
    def without_tls(_first_answer):
        return b"N"


class Mariadb(_Server):
    protocol = "mysql"  # Java's catalog has no lock for "mariadb".
    in_clear = "sslMode=DISABLED"
    _database = "test"
    _stop_signal = signal.SIGKILL

    def _find_program(self):
        return shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")

    @property
    def _flags(self):
        return ["--no-defaults", f"--datadir={self._home}/data", "--innodb-log-file-size=4M"]

    @property
    def _init(self):
        return ["mariadb-install-db", *self._flags, "--auth-root-authentication-method=normal"]

    @property
    def _serve(self):
        flags = f"--bind-address=127.0.0.1 --port={self.port} --socket={self._home}/socket"
        flags += f" --ssl-cert={self.certificate} --ssl-key={self._key} --skip-name-resolve"
        return [self._program, *self._flags, *flags.split(), "--innodb-flush-log-at-trx-commit=0"]

    @property
    def _client(self):
        flags = f"--no-defaults -BNr -S {self._home}/socket -u root --default-character-set=utf8mb4"
        return ["mariadb", *flags.split(), self._database, "-e"]

    def _add_account(self):
        self.run(
            "ALTER DATABASE test CHARACTER SET utf8mb4;"
            f"GRANT ALL ON test.* TO {USER}@'127.0.0.1' IDENTIFIED BY '{PASSWORD}'"
        )

    def close_connections(self):
        found = self.run(f"SELECT id FROM information_schema.processlist WHERE user = '{USER}'")
        self.run(f"KILL USER {USER}")
        return len(found)

    def has_blocked_statement(self):
        return False  # Nobody keeps a transaction open here.

    @staticmethod
    def without_tls(greeting):
        """Clears CLIENT_SSL, in the flags that follow the version, an id and a part of the salt."""
        at = greeting.index(0, 5) + 15
        return greeting[:at] + bytes([greeting[at] & ~8]) + greeting[at + 1 :]
