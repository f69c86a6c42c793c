"""What a fleet's tools get from `heldmem serve`, and the files in deploy/ that set them up."""

import contextlib
import json
import re
import time
from urllib.parse import quote

import pytest
from harness import MIB, RUNFILES, external, installed, preload, reserve_port, wait_until, wide
from java.jdks import java
from serving import HOLDER, Container, fetch, hold, serve, tool

DEPLOY = RUNFILES / "deploy/prometheus"


class Prometheus:
    def __init__(self, work, config):
        (work.folder / "config.yaml").write_text(config)
        self.port = reserve_port()
        work.start(
            installed("prometheus"),
            *("--config.file=config.yaml", f"--web.listen-address=127.0.0.1:{self.port}"),
            *("--log.level=error", "--scrape.discovery-reload-interval=100ms"),
            "--storage.tsdb.path=data",  # Debian's default is the system's own database.
            LD_PRELOAD=None,
        )

    def wait_for(self, path, is_ready=bool):
        def ask():
            time.sleep(0.1)
            with contextlib.suppress(ConnectionError):
                status, body = fetch(self.port, f"/api/v1/{path}")
                assert status != 400, body
                return status == 200 and json.loads(body)["data"]
            return None

        return wait_until(ask, path, lambda data: data and is_ready(data))

    def query(self, expression):
        return self.wait_for(f"query?query={quote(expression)}", lambda d: d["result"])["result"]


def test_prometheus_scrapes_it_and_answers_each_query_of_the_dashboard(work):
    leak = work.start(
        (RUNFILES / "tests/service/prefork").resolve(), "one_leaks", 4, 3, HELDMEM_LIMIT="1G"
    ).ready()
    jvm = work.start(*java(21, "Scenes", "loaders", 10)).ready()
    server = serve(work, "--interval=1h", "--tree", leak.pid, jvm.pid, hold(work).pid)
    assert server.values("verdict_cause", kind="leak", cause="malloc") == [1]
    config = (DEPLOY / "prometheus.yaml").read_text().replace("alerts", f"{DEPLOY}/alerts")
    prometheus = Prometheus(work, config.replace("9747", str(server.port)).replace("30s", "1s"))
    [series] = prometheus.query('heldmem_site_held_bytes{site="leak"}')
    assert (series["metric"]["program"], series["value"][1]) == ("holder", str(16 * MIB))

    dashboard = json.loads((DEPLOY / "dashboard.json").read_text())

    def query(expression):
        return prometheus.query(re.sub(r"\$\w+", ".*", expression))

    for variable in dashboard["templating"]["list"][1:]:
        selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        assert len({each["metric"][label] for each in query(selector)}) == 3
    answers = {}
    for panel in dashboard["panels"]:
        for target in panel["targets"]:
            answer = answers[panel["title"]] = query(target["expr"])
            legend = set(re.findall(r"{{(\w+)}}", target.get("legendFormat", "")))
            assert all(legend <= each["metric"].keys() for each in answer), panel["title"]
    [finding] = [each for each in answers["Findings"] if each["metric"]["site"] == "log_order"]
    assert [float(finding["value"][1])] == server.values(
        "finding_bytes", pid=finding["metric"]["pid"], cause="malloc"
    )
    assert answers["Processes"][0]["value"][1] == "7"


def test_the_example_alerts_fire_when_they_should(work):
    assert "SUCCESS" in tool(
        work, installed("promtool"), "test", "rules", DEPLOY / "alerts_test.yaml"
    )


def test_discovery_makes_a_target_of_each_process(work):
    """Alloy and Parca do this with Prometheus's own code."""
    pids = [hold(work).pid, hold(work).pid]
    server = serve(work, *pids)
    url = f"http://127.0.0.1:{server.port}"
    job = {"job_name": "each", "http_sd_configs": [{"url": f"{url}/targets"}]}
    prometheus = Prometheus(work, json.dumps({"scrape_configs": [job]}))
    targets = prometheus.wait_for("targets", lambda data: data["activeTargets"])["activeTargets"]
    assert {each["scrapeUrl"] for each in targets} == {f"{url}/metrics?pid={pid}" for pid in pids}
    assert {each["labels"]["service_name"] for each in targets} == {"holder"}


def raw_profile(work, server, path):
    return tool(work, external("pprof/pprof"), "-raw", f"http://127.0.0.1:{server.port}{path}")


def test_go_routes_have_what_a_go_profile_has(work):
    first, second = hold(work), hold(work)
    server = serve(work, first.pid, second.pid)
    for path, default in ("heap", ""), ("allocs", "[dflt]"):
        raw = raw_profile(work, server, f"/go/debug/pprof/{path}?pid={first.pid}")
        types = (
            f"alloc_objects/count alloc_space/bytes{default} inuse_objects/count inuse_space/bytes"
        )
        assert f"Samples:\n{types}\n" in raw
        assert "PeriodType: space bytes" in raw and "Duration" not in raw
        assert re.search(rf"^ +\d+ +{16 * MIB} +\d+ +{16 * MIB}: ", raw, re.M), raw
    assert f" {32 * MIB}: " in raw_profile(work, server, "/go/debug/pprof/heap")
    assert "peak_space" in raw_profile(work, server, "/debug/pprof/heap")
    assert fetch(server.port, "/go/debug/pprof/heap?view=peak")[0] == 400


def test_each_java_frame_has_an_address_of_its_own_and_keeps_it(work):
    server = serve(
        work, "--interval=20ms", work.start(*java(21, "Scenes", "loaders", 10)).ready().pid
    )

    def frames():
        raw = raw_profile(work, server, "/go/debug/pprof/allocs")
        found = re.findall(r"^ +\d+: (0x\w+) (?:M=\d+ )?(.*)$", raw, re.M)
        assert len(dict(found)) == len(set(found))
        return dict(found)

    before = frames()
    wait_until(lambda: server.values("requests_total")[0] > 1, "another snapshot")
    after = frames()
    in_java = {address for address, frame in before.items() if ".java:" in frame}
    assert in_java and all(before[address] == after[address] for address in in_java)


def test_with_no_target_it_finds_every_profiled_process(work):
    container = Container(work)
    server = container.serve()
    assert server.metrics() == ""
    container.hold(profiled=False)
    pids = [container.hold(), container.hold()]
    wait_until(lambda: len(server.values("held_bytes")) == 2, "both")
    container.kill(pids[0])
    wait_until(lambda: server.values("processes") == [1], "one")
    assert [each["labels"]["pid"] for each in json.loads(server.get("/targets"))] == [str(pids[1])]


@pytest.mark.parametrize("count", [100, wide(1000)])
def test_many_processes(work, count):
    container = Container(work)
    start = f"LD_PRELOAD={preload()} {HOLDER} <> never &"
    container.shell.tell(f"ulimit -Sn 1024; for _ in $(seq {count}); do {start} done")
    lines = [container.shell.stdout.readline() for _ in range(2 * count)]
    assert lines.count("ready\n") == count
    server = container.serve("--interval=1h", "--timeout=1m")
    wait_until(lambda: server.values("answering_processes") == [count], "them all")
    text = server.metrics()
    tool(work, installed("promtool"), "check", "metrics", stdin=text)
    assert server.values("requests_total", text) == [count]
    assert (
        len(server.values("held_bytes", text)) == len(json.loads(server.get("/targets"))) == count
    )
