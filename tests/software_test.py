"""Real software gives the right profile, and behaves as it does without heldmem."""

import contextlib
import os
import signal
import socket
import sys
import urllib.request

import pytest
from harness import MIB, NOBODY, Report, installed, reserve_port, wait_until


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("backend", ["glibc", "mimalloc"])
def test_redis_through_bgsave(work, backend):
    port = reserve_port()
    options = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--enable-debug-command", "yes"]
    server = work.start(installed("redis-server"), *options, backend=backend, HELDMEM_SAMPLE="64K")
    wait_until(lambda: listening(port), "Redis")

    def redis(*command):
        return work.run(installed("redis-cli"), "-p", port, *command, LD_PRELOAD=None).stdout

    def info(key):
        return dict(line.split(":", 1) for line in redis("info").splitlines() if ":" in line)[key]

    redis("debug", "populate", 300000, "key", 500)
    report = Report(work.signal(server))
    assert report["backend"] == {"glibc": "jemalloc"}.get(backend, backend)
    assert report["held"]["bytes"] == pytest.approx(int(info("used_memory")), rel=0.08)
    assert report["rss"]["parts"]["unexplained"] < 0.05 * report["rss"]["total"]
    redis("bgsave")
    wait_until(lambda: (work.folder / "dump.rdb").exists(), "the dump")
    redis("flushall")
    assert Report(server.pid)["held"]["bytes"] < 4 * MIB
    redis("shutdown", "nosave")
    assert server.finish() == ""


def test_nginx_through_a_reload_and_an_upgrade(work, backend):
    port = reserve_port()
    temporary = "".join(
        f"{kind}_temp_path t;" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    )
    pid_file = work.folder / "nginx.pid"

    def configure(text):
        (work.folder / "nginx.conf").write_text(
            "pid nginx.pid; env LD_PRELOAD; env HELDMEM_DIR; events {}"
            f"http {{ access_log off; {temporary}"
            f"server {{ listen 127.0.0.1:{port}; return 200 {text}; }} }}"
        )

    def answer():
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return opener.open(f"http://127.0.0.1:{port}/").read()

    def master():
        with contextlib.suppress(FileNotFoundError):
            return int(pid_file.read_text() or 0)
        return 0

    configure("first")
    command = [installed("nginx"), "-p", work.folder, "-c", "nginx.conf", "-e", "error.log"]
    assert work.run(*command, backend=backend).returncode == 0
    masters = [wait_until(master, "nginx")]
    try:
        assert answer() == b"first"
        configure("second")
        os.kill(masters[0], signal.SIGHUP)
        wait_until(lambda: answer() == b"second", "the reload")
        os.kill(masters[0], signal.SIGUSR2)
        wait_until(lambda: master() not in (0, masters[0]), "the new master")
        masters.append(master())
        os.kill(masters.pop(0), signal.SIGQUIT)
        # Until it has gone, any of its workers may answer.
        wait_until(lambda: not (work.folder / "nginx.pid.oldbin").exists(), "the old master to end")
        assert answer() == b"second"
        [snapshot] = wait_until(lambda: work.snapshots("nginx-*-signal"), "its snapshot")
        assert Report(snapshot)["backend"] == backend
        assert Report(masters[0])["backend"] == backend
    finally:
        for pid in masters:
            os.kill(pid, signal.SIGTERM)
        wait_until(lambda: not listening(port) and not pid_file.exists(), "nginx to stop")
    assert "[alert]" not in (work.folder / "error.log").read_text()


SCRIPTS = {
    "bash": "trap 'echo caught' USR2; kill -USR2 $$; seq 100000 | sort -r | (read -r x; echo $x)",
    "git": "rm -rf r; git init -q r; cd r; seq 300000 >f; git add f;"
    "git write-tree; git gc -q; git fsck 2>&1",
    "node": """node -e '
        process.on("SIGUSR2", () => {
            console.log(require("zlib").gzipSync(Buffer.alloc(1e7)).length);
            process.exit(3);
        });
        process.kill(process.pid, "SIGUSR2");
        setTimeout(() => {}, 9e4)'; echo $?""",
    "g++": "echo '#include <map>\nstd::map<int, int> m{{1, 2}};' | g++ -O1 -S -xc++ - -o - | cksum",
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_same_output_with_and_without(work, backend, name):
    installed(name)
    bare = work.run("bash", "-c", SCRIPTS[name], LD_PRELOAD=None)
    wrapped = work.run("bash", "-c", SCRIPTS[name], backend=backend, HELDMEM_SAMPLE="16K")
    assert (bare.returncode, bool(bare.stdout)) == (0, True)
    assert (wrapped.returncode, wrapped.stdout, wrapped.stderr) == (0, bare.stdout, bare.stderr)


def test_python(work, backend):
    script = "kept = [bytearray(100_000) for _ in range(1000)]; print('ready', flush=True); input()"
    process = work.start(
        sys.executable, "-c", script, backend=backend, HELDMEM_SAMPLE="64K"
    ).ready()
    report = Report(work.signal(process))
    assert report.total("PyByteArray_Resize") == pytest.approx(100_000_000, rel=0.06)
    assert report.total("[broken stack]") == 0
    assert process.tell().finish() == ""


@pytest.mark.parametrize("setting", ["HELDMEM_EVERY", "HELDMEM_TRIM_EVERY"])
def test_chromium_in_its_sandbox(work, setting):
    """It refuses to start as root with the sandbox, which insists on single threads."""
    chromium = installed("chromium", root=True)
    work.share()
    work.folder.chmod(0o777)
    result = work.run(
        *(chromium, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        f"--user-data-dir={work.folder}/profile",
        *("--dump-dom", "data:text/html,<script>document.write(6 * 7)</script>"),
        options={"user": NOBODY, "group": NOBODY, "extra_groups": []},
        LD_PRELOAD=work.folder / "tree/lib/libheldmem.so",
        **{setting: "1s"},
    )
    assert (result.returncode, ">42<" in result.stdout) == (0, True), result.stderr
