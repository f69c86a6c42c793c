"""Java methods are named, and the JVM is unharmed, with only LD_PRELOAD set."""

import os
import re
import signal
import time
from pathlib import Path

import pytest
from harness import MIB, Report, program, wait_until, wide
from java.jdks import FOLDER, JAR, JDKS, JNI_LIBRARY, java, tool

STRESS_SECONDS = float(os.environ.get("STRESS_SECONDS", "1.5"))


def assert_methods_hold(truth, report):
    for method, [expected] in truth.items():
        # The JVM's threads make samples vary from run to run. This is over 4 standard errors.
        assert report.total(method) == pytest.approx(expected, rel=0.12), method
    assert (
        report.total("[Java frames unknown]") + report.total("[broken stack]")
        < 0.01 * report["held"]["bytes"]
    )


def line_of(source, text):
    return next(
        n for n, line in enumerate((FOLDER / source).read_text().splitlines(), 1) if text in line
    )


@pytest.mark.parametrize(
    ("jdk", "mode", "backend"),
    [(jdk, "-Xbatch", "glibc") for jdk in JDKS]
    + [(8, "-Xint", "jemalloc"), (17, "-Xcheck:jni", "mimalloc"), (11, "-Xcheck:jni", "glibc")],
)
def test_each_leaking_method_is_named(work, jdk, mode, backend):
    rounds = 20000 if mode == "-Xbatch" else 0
    command = java(jdk, mode, "Leaks", rounds, JNI_LIBRARY)
    truth, report = work.profile(*command, backend=backend, HELDMEM_SAMPLE="16K")
    assert_methods_hold(truth, report)
    assert report.total("Leaks.noise") < MIB
    jni = report.under("Leaks.leakJni")[0]
    assert jni["frames"] == [
        "Java_Leaks_allocateInJni",
        "Leaks.allocateInJni",
        "Leaks.leakJni",
        "Leaks.main",
    ]
    unsafe = report.under("Leaks.leakUnsafe")[0]
    assert unsafe["frames"][-3:] == ["Leaks.leakUnsafe", "Leaks.round", "Leaks.main"]
    place = report["locations"][unsafe["locations"][-3]]
    assert (place["file"], place["line"]) == ("Leaks.java", line_of("Leaks.java", "(49152)"))


def test_noise_does_not_thin_the_samples_of_a_leak(work):
    # Only the default interval is thinned, and the noise shares the leak's native frames.
    truth, report = work.profile(*java(17, "-Dnoise=200", "Leaks", 0, JNI_LIBRARY))
    [expected] = truth["Leaks.leakUnsafe"]
    assert report.total("Leaks.leakUnsafe") == pytest.approx(expected, rel=0.45)


def callers_of(report, function):
    """The distinct stacks from `function` outwards, as Stacks.java spells them."""

    def spell(stack):
        lines = (report["locations"][place]["line"] or 0 for place in stack["locations"])
        frames = [f"{name}:{line}" for name, line in zip(stack["frames"], lines, strict=True)]
        return "|".join(frames[stack["frames"].index(function) :])

    return {spell(stack) for stack in report.under(function) if stack["bytes"] >= MIB // 2}


@pytest.mark.parametrize("jdk", JDKS)
def test_stacks_are_those_that_the_jvm_gives(work, jdk):
    flags = ["-Xbatch", "-XX:+UnlockDiagnosticVMOptions", "-XX:+ShowHiddenFrames"]
    process = work.start(*java(jdk, *flags, "Stacks", JNI_LIBRARY), HELDMEM_SAMPLE="32K").ready()
    assert len(process.truth) > 100
    assert callers_of(Report(process.pid), "Stacks.leak") == set(process.truth)


@pytest.mark.parametrize(
    ("jdk", "shape"),
    [wide(8, "kept"), wide(11, "huge"), wide(17, "hidden"), (21, "small"), (25, "huge")],
)
def test_classes_cost_no_memory_and_are_named(work, jdk, shape):
    steady = ["-Xmx32m", "-Xms32m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC", "-Xint"]
    command = java(jdk, *steady, "ClassChurn", shape)
    bare, wrapped = work.start(*command, LD_PRELOAD=None), work.start(*command)
    assert wrapped.ready().resident("Anonymous") < bare.ready().resident("Anonymous") + 5 * MIB
    report = Report(wrapped.pid)
    assert len(wrapped.truth) == 10
    for method, [expected] in wrapped.truth.items():
        assert report.total(method) == pytest.approx(expected, rel=0.01), method


@pytest.mark.parametrize(("jdk", "rounds"), [wide(21, 20000), wide(25, 0), (25, 20000)])
def test_foreign_function_api(work, jdk, rounds):
    preview = ["--source=21", "--enable-preview", "--enable-native-access=ALL-UNNAMED"]
    command = java(jdk, *preview * (jdk == 21), "-Xbatch", FOLDER / "Foreign.java", rounds)
    process = work.start(*command, HELDMEM_SAMPLE="16K").ready()
    report = Report(process.pid)
    assert_methods_hold(process.truth, report)
    assert {stack["frames"][-1] for stack in report.under("Foreign.leakInUpcall")} == {
        stack["frames"][-1] for stack in report.under("Foreign.leakDowncall")
    }
    for stack in report.under("Foreign.leakDowncall") + report.under("Foreign.leakCritical"):
        assert stack["bytes"] < MIB or ".LambdaForm$" in stack["frames"][0], stack["frames"]


@pytest.mark.parametrize("jdk", [8, 17, 25])
def test_name_outlasts_its_class(work, jdk):
    process = work.start(*java(jdk, "Unloading", 0)).ready()
    assert Report(process.pid).total("Unloading$Generated0000001.run") >= 16 * MIB


@pytest.mark.wide
def test_memory_is_bounded_when_classes_keep_coming(work):
    # A chosen interval is never thinned, so every class is sampled.
    process = work.start(*java(21, "Unloading", 36000), HELDMEM_SAMPLE="512K").ready()
    first, second = (Report(process.tell().ready().pid, "--view=allocated") for _ in range(2))
    assert second.total("Unloading$Generated#.run") >= 0.9 * 36000 * 16 * MIB
    assert second["sampling"]["table_bytes"] <= first["sampling"]["table_bytes"] + MIB


@pytest.mark.parametrize("kind", ["program", "plugin"])
def test_embedded_jvm(work, kind):
    plugin = [program("loader"), "open", (FOLDER / "libembedder.so").resolve(), "call", "embed"]
    truth, report = work.profile(
        *(plugin if kind == "plugin" else [(FOLDER / "embedder").resolve()]),
        LD_LIBRARY_PATH=tool(21).parent.parent / "lib/server",
        JVM_OPTION=f"-Djava.class.path={JAR}",
        JNI_LIBRARY=JNI_LIBRARY,
        HELDMEM_SAMPLE="16K",
    )
    truth.pop("embed", None)
    assert_methods_hold(truth, report)


def test_jvm_part_can_be_turned_off(work):
    _, report = work.profile(*java(17, "Leaks", 0, JNI_LIBRARY), HELDMEM_JVM="off")
    assert report.total("Java_Leaks_allocateInJni") > 10 * MIB
    assert report.under("Leaks.main") == []


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def stress_with_signals(process):
    """Returns how many were sent. On a busy machine it goes on until the JVM has had its turn."""
    goal, sent = cpu_seconds(process) + STRESS_SECONDS, 0
    while process.poll() is None and (sent < 10 * STRESS_SECONDS or cpu_seconds(process) < goal):
        process.send_signal(signal.SIGUSR2)
        sent += 1
        time.sleep(0.1)
    return sent


@pytest.mark.parametrize(
    ("jdk", "options"),
    [
        wide(8, ["-XX:+UseParallelGC", "Churn"]),
        (8, ["-XX:+UseG1GC", "-Xcheck:jni", "Churn"]),
        wide(11, ["-XX:+UseG1GC", "Churn"]),
        wide(17, ["-XX:+UseZGC", "Churn"]),
        (21, ["-XX:+UseParallelGC", "-Xcheck:jni", "Churn", "virtual"]),
        (25, ["-XX:+UseZGC", "Churn", "virtual"]),
    ],
    ids=str,
)
def test_jvm_survives_dense_sampling_and_signals(work, jdk, options):
    process = work.start(*java(jdk, *options), HELDMEM_SAMPLE="4K").ready()
    stress_with_signals(process)
    # The JVM inflates its own classes too, which the program takes a while to outweigh.
    wait_until(
        lambda: Report(process.pid, "--view=allocated"),
        "Churn.work to be named",
        lambda report: report.total("Churn.work") > 0.5 * report.total("inflate") > 0,
    )
    assert process.communicate("\n") == ("", "")
    assert process.returncode == 0


@pytest.mark.parametrize("jdk", [wide(11), 21])
def test_flight_recorder_still_gets_its_samples(work, jdk):
    recording = "-XX:StartFlightRecording=filename=out.jfr,settings=profile"
    process = work.start(*java(jdk, recording, "Churn"), HELDMEM_SAMPLE="16K")
    while process.stdout.readline() not in ("ready\n", ""):
        pass
    sent = stress_with_signals(process)
    process.finish()
    summary = work.run(tool(21, "jfr"), "summary", "out.jfr", LD_PRELOAD=None).stdout
    assert int(re.search(r"jdk\.ExecutionSample +(\d+)", summary)[1]) > 5
    # The recorder's own signals must not have brought snapshots.
    assert 0 < len(work.snapshots()) <= sent


@pytest.mark.parametrize("jdk", [wide(8), 25])
def test_javac_gives_the_same_classes(work, jdk):
    sources = [path for path in FOLDER.glob("*.java") if path.name != "Foreign.java"]
    outputs = []
    for name, settings in {
        "bare": {"LD_PRELOAD": None},
        "wrapped": {"HELDMEM_SAMPLE": "1K"},
    }.items():
        (work.folder / name).mkdir()
        result = work.run(tool(jdk, "javac"), "-d", name, *sources, **settings)
        classes = {path.name: path.read_bytes() for path in (work.folder / name).iterdir()}
        outputs.append((result.returncode, result.stdout, result.stderr, classes))
    assert outputs[0] == outputs[1]
    assert outputs[0][0] == 0
