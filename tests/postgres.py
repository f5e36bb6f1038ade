"""A PostgreSQL server of one's own on loopback, for the tests and the benchmark."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

# The one user who needs a password.
GUARDED = "guarded"


def programs():
    """The folder of PostgreSQL's programs, which Debian keeps off the PATH; or None."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = found[-1] if found else shutil.which("initdb")
    return initdb and Path(initdb).resolve().parent


class Server:
    def __init__(self, folder, settings):
        self._folder, self._settings = folder, settings
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]
        # PostgreSQL does not run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "-U", "app", "-E", "UTF8", "--locale", "C", "-A", "trust", "--no-sync")
        access = f"host all {GUARDED} 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust\n"
        Path(folder, "data", "pg_hba.conf").write_text(access)

    def _run(self, program, *arguments, check=True):
        command = [programs() / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=check, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' {self._settings}"
        self._run("pg_ctl", "start", "--wait", "--timeout", "300", "--log", "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--mode", "immediate", check=False)

    def url(self, database="postgres", user="app"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"


@contextmanager
def running_server(settings=""):
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder, settings)
        try:
            server.start()
            yield server
        finally:
            server.stop()
