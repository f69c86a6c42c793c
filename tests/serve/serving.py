"""Starts `heldmem serve` and what it serves, and talks to it."""

import contextlib
import http.client
import re
import shlex
import socket
import subprocess

from harness import HELDMEM, PATIENCE, installed, preload, program, require

HOLDER = program("holder")
OFTEN = "--interval=20ms"


def fetch(port, path, method="GET", **options):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, PATIENCE)) as connection:
        connection.request(method, path, **options)
        response = connection.getresponse()
        return response.status, response.read()


class Server:
    def __init__(self, log):
        line = log.readline()
        assert "http://127.0.0.1:" in line
        self.port = int(line.rsplit(":", 1)[1])

    def get(self, path):
        status, body = fetch(self.port, path)
        assert status == 200, body
        return body

    def values(self, name, text=None, **labels):
        lines = re.findall(rf"^heldmem_{name}{{(.*)}} (\S+)$", text or self.metrics(), re.M)
        wanted = [f'{label}="{value}"' for label, value in labels.items()]
        return [float(value) for has, value in lines if all(each in has for each in wanted)]

    def metrics(self):
        return self.get("/metrics").decode()

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), PATIENCE)


def serve(work, *arguments):
    return Server(work.start(HELDMEM, "serve", "--listen=0", *arguments, LD_PRELOAD=None).stderr)


def hold(work, *command, **keywords):
    return work.start(*(command or [HOLDER]), HELDMEM_SAMPLE="all", **keywords).ready()


def tool(work, path, *arguments, stdin=""):
    process = work.start(path, *arguments, LD_PRELOAD=None)
    output, errors = process.communicate(stdin, timeout=PATIENCE)
    assert process.returncode == 0, output + errors
    return output


class Container:
    """A shell in a PID namespace, so that a search of /proc finds only the test's processes."""

    def __init__(self, work):
        unshare = [installed("unshare"), "--map-root-user", "--pid", "--fork", "--mount-proc"]
        allowed = subprocess.run([*unshare, "true"], capture_output=True).returncode == 0
        require(allowed, "user and PID namespaces")
        self.shell = work.start(*unshare, "sh", LD_PRELOAD=None)
        self.shell.tell("mkfifo never")

    def hold(self, profiled=True):
        variables = f"LD_PRELOAD={preload()}" if profiled else ""
        self.shell.tell(f"{variables} {HOLDER} <> never & echo $!")
        pid, *words = sorted(self.shell.stdout.readline() for _ in range(3))
        assert words == ["ready\n", "start\n"]
        return int(pid)

    def kill(self, pid):
        self.shell.tell(f"kill -9 {pid}; wait {pid} 2> /dev/null; echo").stdout.readline()

    def serve(self, *arguments):
        command = shlex.join(map(str, [HELDMEM, "serve", "--listen=0", OFTEN, *arguments]))
        return Server(self.shell.tell(command + " &").stderr)
