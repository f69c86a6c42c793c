"""Real servers, each on a loopback port of its own. Each function returns it and the port."""

import socket

from harness import installed, reserve_port, wait_until


def await_port(port, name):
    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(is_listening, name)


def start_redis(work, **keywords):
    port = reserve_port()
    options = ["--bind", "127.0.0.1", "--port", port, "--save", ""]
    server = work.start(installed("redis-server"), *options, **keywords)
    await_port(port, "Redis")
    return server, port


def start_nginx(work, **keywords):
    port = reserve_port()
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    paths = "".join(f"{kind}_temp_path t;" for kind in kinds)
    (work.folder / "nginx.conf").write_text(
        f"daemon off; pid pid; events {{}} http {{ access_log off; {paths}"
        f"server {{ listen 127.0.0.1:{port}; return 200 ok; }} }}"
    )
    options = ["-p", work.folder, "-c", "nginx.conf", "-e", "error.log"]
    master = work.start(installed("nginx"), *options, **keywords)
    await_port(port, "nginx")
    return master, port
