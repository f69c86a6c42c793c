"""A JVM's figures are its own, and the flags that a report advises fit the limit."""

import json
import re
import shutil

import pytest
from container.runc import KILLED, LIMIT, make_container
from harness import MIB, Report, heldmem, installed, wide
from java.jdks import JAR, java, on_every_collector, tool, using

TRACKING = ["-XX:+UnlockDiagnosticVMOptions", "-XX:NativeMemoryTracking=summary"]
TRACKING += ["-XX:+PrintNMTStatistics", "-Xshare:off"]


def tracked(summary, kind, *areas):
    """What NMT says that the areas have from `kind`, which is mmap or malloc."""
    amount = r"mmap: reserved=\d+\w*, committed=" if kind == "mmap" else "malloc="
    sections = {part.split("(")[0].strip(): part for part in summary.split("\n-")}
    found = (re.search(amount + r"(\d+)(KB)?", sections.get(area, "")) for area in areas)
    return sum(int(match[1]) * (1024 if match[2] else 1) for match in found if match)


@on_every_collector((8, "Parallel"), (11, "Serial"), (17, "Z"), (21, "Shenandoah"), (25, "G1"))
def test_figures_agree_with_the_jvm_and_its_memory_tracking(work, jdk, collector):
    flags = [
        "-Xms256m",
        "-XX:+AlwaysPreTouch",
        "-Xss512k",
        "-XX:MaxDirectMemorySize=99m",
        "-Xbatch",
    ]
    command = java(
        jdk, *using(collector), *flags, *TRACKING, "-Dsecret=hunter2", "Scenes", "counted"
    )
    process = work.start(*command, HELDMEM_SAMPLE="16K").ready()
    report = Report(process.pid)
    summary = process.communicate()[0]

    jvm, rss = report["jvm"], report["rss"]
    assert "hunter2" not in json.dumps(report)
    assert jvm["flags"] == jvm["flags"] | {
        "collector": "zgc" if collector == "Z" else collector.lower(),
        "max_heap": 256 * MIB,
        "max_direct": 99 * MIB,
        "max_metaspace": None,
        "thread_stack": MIB // 2,
    }
    counters = jvm["counters"]
    for name, [expected] in process.truth.items():
        assert counters[name] == pytest.approx(expected, rel=0.15), name
    assert 300 < counters["loaders"] < 310
    assert counters["last_whole_collection_millis"] <= report["process"]["uptime_millis"]

    now = {name: part["bytes"] for name, part in jvm["budget"]["parts"].items()}
    own = report["timeline"][-1]["anonymous"] + report["timeline"][-1]["shared"]
    assert sum(now.values()) - now.get("container", 0) == pytest.approx(own, rel=0.02)
    assert rss["parts"]["unexplained"] < 0.05 * rss["total"]
    assert rss["jvm"]["other"] < 0.03 * rss["total"]
    assert now["java_heap"] == pytest.approx(256 * MIB, rel=0.05)
    assert now["direct_buffers"] == pytest.approx(100 * 300_000, rel=0.05)
    code = tracked(summary, "mmap", "Code")
    assert counters["code_cache_committed"] == pytest.approx(code, rel=0.05)
    metaspace = tracked(summary, "mmap", "Class", "Metaspace")
    assert counters["metaspace_committed"] == pytest.approx(metaspace, rel=0.05)
    # NMT counts what is committed, of which only a part may have been touched.
    assert 0.7 * metaspace < now["metaspace"] <= metaspace
    assert 0.08 * code < now["code_cache"] <= code
    assert rss["jvm"]["gc"] <= tracked(summary, "mmap", "GC")
    assert report["verdict"]["cause"] not in ("mappings", "shared_memory", "page_cache")


def test_a_jvm_without_symbols_or_perf_data_has_a_budget(work):
    home = work.folder / "lib/jvm"
    shutil.copytree(tool(21).parent.parent, home, ignore=shutil.ignore_patterns("jmods", "*.zip"))
    assert work.run(installed("strip"), home / "lib/server/libjvm.so").returncode == 0
    flags = ["-Xms256m", "-XX:+AlwaysPreTouch", "-XX:-UsePerfData"]
    process = work.start(
        home / "bin/java",
        *java(21, *flags, "Scenes", "loaders", 400)[1:],
        LD_LIBRARY_PATH=tool(21).parents[2],
    )
    report = Report(process.ready().pid)
    assert report["rss"]["jvm"] is None
    parts = report["jvm"]["budget"]["parts"]
    assert parts["java_heap"]["bytes"] == pytest.approx(256 * MIB, rel=0.01)
    assert 0 < parts["code_cache"]["bytes"] <= report["jvm"]["counters"]["code_cache_committed"]
    assert 1200 < report["jvm"]["counters"]["classes"] < 2400
    assert (report["verdict"]["cause"], report["findings"][0]["name"]) == (
        "metaspace",
        "Scenes.loadPlugin",
    )


@pytest.fixture
def container(work):
    with make_container(work) as made:
        shutil.copy(JAR, made.root)
        yield made


def contained(container, jdk, *arguments):
    # The JDK finds zlib and the C++ runtime two folders above its own.
    libraries = tool(jdk).parents[2 if jdk > 8 else 1]
    container.binds["/jdk"] = (libraries, False)
    inside = "/jdk" / tool(jdk).relative_to(libraries)
    return [inside, *java(jdk)[1:-3], "-cp", "/programs.jar", *arguments]


@on_every_collector((17, "Z"))
def test_a_heap_that_cannot_fit_is_killed_and_survives_with_the_advice(
    work, container, jdk, collector
):
    def run(*flags, ticks):
        command = contained(container, jdk, *using(collector), *flags, "Scenes", "serving", ticks)
        return container.run(*command, writable_tmp=True)

    # With so large a young generation, garbage alone reaches the limit.
    flags = ["-Xmx512m"] + ["-Xms512m", "-Xmn384m"] * (collector != "Z")
    flags += ["-XX:-ZProactive", "-XX:ZAllocationSpikeTolerance=0"] * (collector == "Z")
    assert run(*flags, ticks=2000).returncode == KILLED
    report = Report(work.snapshots("java-1-*-limit")[-1])
    verdict, budget = report["verdict"], report["jvm"]["budget"]
    assert (verdict["kind"], verdict["cause"]) == ("outside_malloc", "java_heap")
    assert [finding["cause"] for finding in report["findings"]] == ["java_heap"]
    assert budget["fits"] is False
    assert budget["parts"]["java_heap"]["bytes"] < LIMIT

    advice = re.findall(r"-Xm[sx]\d+m", verdict["next_step"])
    heap = budget["heap_that_fits"]
    assert f"-Xmx{heap // MIB}m" in advice
    assert heap > LIMIT / 2
    whole = ["-XX:+AlwaysPreTouch", f"-Xms{heap}"]
    assert run(*whole, *advice, ticks=200).returncode == 0
    for share in re.findall(r"-XX:MaxRAMPercentage=[\d.]+\d", verdict["next_step"]):
        initial = share.replace("Max", "Initial")
        assert run("-XX:+AlwaysPreTouch", initial, share, ticks=50).returncode == 0


@pytest.mark.parametrize("jdk", [17, wide(11), wide(21), wide(25)])
@pytest.mark.parametrize(
    ("scene", "cause", "method"),
    [("threads", "threads", "Scenes.startWorker"), ("loaders", "metaspace", "Scenes.loadPlugin")],
)
def test_a_kill_for_a_leak_is_blamed_on_its_method(work, container, jdk, scene, cause, method):
    # The heap takes most of the room, so that the end comes soon.
    flags = ["-Xmx160m", "-Xms160m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC"]
    assert (
        container.run(*contained(container, jdk, *flags, "Scenes", scene, 10**5)).returncode
        == KILLED
    )
    [first, *_] = Report(work.snapshots("java-1-*-limit")[-1])["findings"]
    assert (first["kind"], first["cause"], first["name"]) == ("leak", cause, method)


def test_flags_that_cannot_fit_are_warned_of_at_once(work):
    def report_on(*flags):
        command = java(21, "-XX:+UseSerialGC", *flags, "Scenes", "idle", 1)
        return work.signal(work.start(*command, HELDMEM_LIMIT="400M").ready())

    early = report_on("-Xmx1g")
    assert Report(early)["verdict"]["cause"] == "java_heap"
    text = heldmem("report", early).stdout
    assert re.search(r"Java heap +[\d.]+ .iB +1.0 GiB +-Xmx", text), text
    [warning] = Report(report_on("-XX:MaxDirectMemorySize=300m"))["warnings"]
    assert "-XX:MaxDirectMemorySize allows 300 MiB" in warning
    fitting = Report(report_on())
    assert (fitting["findings"], fitting["warnings"]) == ([], [])
    assert fitting["jvm"]["budget"]["fits"] is True
