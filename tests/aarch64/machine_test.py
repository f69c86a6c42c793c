"""The aarch64 tree on arm64 kernels, with each size of page. Nothing here is timed."""

import os
import shlex
import subprocess

import pytest
from aarch64.machine import (
    PRELOADS,
    Machine,
    cross_compiler,
    find_kernel,
    pack,
    packages,
    preloaded,
)
from harness import BACKENDS, IS_WIDE, MIB, RUNFILES, Report, external, wide
from hazard_runs import COMPLAINT, HAZARDS, SETTINGS, THWART_SNAPSHOTS, passing_over
from ledger_truth import check_ledger
from stack_truth import check_stacks

# One of each thing that platform/aarch64 does.
FEW_HAZARDS = [
    "abi_float_state",
    "cxx_exceptions",
    "fork_spawn",
    "jit_garbage_frame",
    "process_seccomp",
    "signal_own_usr2",
    "signal_small_altstack",
    "signal_waits_not_cut_short",
    "stack_coroutines",
]
# Beyond those of the builds for x86-64.
OWN_FAILURES = {
    ("mimalloc", "glibc_no_foreign_symbols"),
    ("mimalloc", "glibc_realloc_zero"),
    ("mimalloc", "start_with_free"),
}
MUSL_PROGRAMS = [
    "programs/stacks",
    "programs/memory",
    "hazards/signal_threaded_timer",
    "hazards/mix_seeded",
]


def build_for_musl(folder):
    lib = packages("aarch64_machine") / "usr/lib/aarch64-linux-musl"
    include = packages("aarch64_machine") / "usr/include/aarch64-linux-musl"
    options = [
        "-specs=builtin.specs",
        "-O1",
        "-w",
        "-D_GNU_SOURCE",
        "-fno-builtin",
        "-nostdlib",
        "-mno-outline-atomics",
        f"-I{include}",
    ]
    options += ["-Wl,-I/lib/ld-musl-aarch64.so.1", lib / "Scrt1.o", lib / "crti.o", f"-L{lib}"]
    for name in MUSL_PROGRAMS:
        output = folder / f"musl-{os.path.basename(name)}"
        command = [
            cross_compiler(),
            *options,
            RUNFILES / f"tests/{name}.c",
            "-lc",
            "-lgcc",
            lib / "crtn.o",
        ]
        subprocess.run([*command, "-o", output], check=True)
        yield output


def build_go(folder):
    variables = {"GOARCH": "arm64", "CGO_ENABLED": "1", "CC": cross_compiler(), "HOME": folder}
    command = [external("go/go"), "build", "-o", folder, RUNFILES / "tests/runtimes/cgo_scenes.go"]
    subprocess.run(command, env=os.environ | variables, check=True)
    return folder / "cgo_scenes"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    return pack(folder, [*build_for_musl(folder), build_go(folder)] if IS_WIDE else [])


@pytest.fixture(scope="module", params=[4, wide(16), wide(64)], ids="{}K".format)
def machine(request, files, tmp_path_factory):
    machine = Machine(find_kernel(request.param, tmp_path_factory.mktemp("kernel")), files)
    machine.page = request.param * 1024
    yield machine
    machine.stop()


def check_hazard(machine, name, **keywords):
    status, output = machine.run("env " + preloaded(f"/t/{name}", **keywords))
    lines = output.splitlines()
    if name.removeprefix("musl-") in THWART_SNAPSHOTS:
        lines = [line for line in lines if not line.startswith(COMPLAINT)]
    assert (status, lines) == (0, [])


def test_the_machine_is_as_asked(machine):
    assert f" {machine.page // 1024} kB" in machine.check(
        "grep -m1 KernelPageSize /proc/self/smaps"
    )
    assert " paca " in machine.check("cat /proc/cpuinfo")


@pytest.mark.parametrize("name", ["stack_walker_test", wide("code_site_test")])
def test_unit(machine, name):
    assert "[  PASSED  ]" in machine.check(name)


@pytest.mark.parametrize("name", [name if name in FEW_HAZARDS else wide(name) for name in HAZARDS])
def test_hazard(machine, name):
    check_hazard(machine, name, backend="checked", HELDMEM_SAMPLE="64K")


@pytest.mark.wide
@pytest.mark.parametrize("machine", [4], indirect=True, ids="{}K".format)
@pytest.mark.parametrize(
    ("backend", "name"),
    [(backend, name) for backend in BACKENDS[1:] for name in passing_over(backend)],
)
def test_hazard_over_other_backends(machine, backend, name):
    alone = PRELOADS[backend].split(":")[1]
    if (backend, name) in OWN_FAILURES:
        assert machine.run(f"LD_PRELOAD={alone} /t/{name}")[0] != 0
    else:
        check_hazard(machine, name, backend=backend)


@pytest.mark.wide
@pytest.mark.parametrize("setting", ["every", "limit"])
@pytest.mark.parametrize(
    "name", [*FEW_HAZARDS, "mix_seeded", "musl-mix_seeded", "musl-signal_threaded_timer"]
)
def test_hazard_with_threads_of_ours(machine, setting, name):
    check_hazard(machine, name, **SETTINGS[setting])


@pytest.mark.parametrize("backend", BACKENDS)
def test_every_form_is_held_exactly(machine, backend):
    truth, report = machine.profile("forms", backend=backend, HELDMEM_SAMPLE="all")
    assert report["backend"] == backend
    assert len(truth) == 22
    assert {name: [report.total(name), report.total(name, "objects")] for name in truth} == truth
    assert report.total("[generated code]") == report.total("[broken stack]") == 0
    assert sum(report["rss"]["parts"].values()) == report["rss"]["total"]


@pytest.mark.wide
@pytest.mark.parametrize("backend", BACKENDS)
def test_sampled_bytes(machine, backend):
    truth, report = machine.profile("sites", backend=backend, HELDMEM_SAMPLE="64K")
    for name in "tiny", "near_interval", "mixed", "freed_elsewhere", "huge":
        assert report.total(name) == pytest.approx(truth[name][0], rel=0.2), name
    assert report.total("frees_all") == report.total("[broken stack]") == 0


@pytest.mark.parametrize("program", ["stacks", wide("musl-stacks")])
def test_every_kind_of_frame(machine, program):
    check_stacks(machine.profile(program)[1])


@pytest.mark.parametrize(
    ("program", "use"),
    [("memory", "merged-stacks")]
    + [wide("memory", use) for use in ["arenas", "main-arena", "split-blocks", "steady"]]
    + [wide("musl-memory", use) for use in ["merged-stacks", "steady"]],
)
def test_ledger(machine, program, use):
    check_ledger(
        machine.profile(program, use)[1], use, machine.page, 0.15 if "musl" in program else 0.03
    )


@pytest.mark.parametrize("backend", ["glibc", wide("jemalloc"), wide("mimalloc")])
def test_last_snapshot_before_a_kill(machine, backend):
    grower = preloaded("grower", "leak=500", backend=backend)
    output = machine.check(f"""
        group=/sys/fs/cgroup/{backend}
        mkdir $group && echo 128M >$group/memory.max
        (echo 0 >$group/cgroup.procs && exec env {grower}) || true
        grep -q 'oom_kill 1' $group/memory.events
        echo @
        heldmem report --format=json $(ls snapshots/*-limit.pb.gz | tail -n 1)""")
    report = Report.parse(output.split("@\n", 1)[1])
    assert report.total("leak") > 80 * MIB
    assert report["verdict"]["kind"] != "steady"


@pytest.mark.parametrize("backend", ["glibc", wide("jemalloc")])
@pytest.mark.parametrize(
    ("scene", "lost"), [("lose_cycle", "48 B"), wide("lose_in_thread", "48 B"), wide("keep", "")]
)
def test_gate(machine, backend, scene, lost):
    status, output = machine.run(f"heldmem check --backend={backend} leaks {scene}")
    assert status == (3 if lost else 0) and lost in output, output


def test_top_starts_and_attach_is_refused(machine):
    status, output = machine.run(
        f"start {preloaded('holder')}; heldmem top $pid; finish; start holder; heldmem attach $pid"
    )
    assert status == 1
    assert "terminal" in output and "attaches only on x86-64" in output, output


@pytest.mark.wide
@pytest.mark.parametrize(
    ("jdk", "options"),
    [(21, "-Xint"), (21, "-Xbatch"), (25, "-Xbatch -XX:UseBranchProtection=pac-ret")],
)
def test_java_methods_are_named(machine, jdk, options):
    java = [f"/usr/lib/jvm/java-{jdk}-openjdk-arm64/bin/java", "--enable-native-access=ALL-UNNAMED"]
    java += ["--sun-misc-unsafe-memory-access=allow"] * (jdk >= 24)
    rounds = 0 if options == "-Xint" else 20000
    command = [
        *java,
        *shlex.split(options),
        "-cp",
        "/t/programs.jar",
        "Leaks",
        rounds,
        "/t/libjni.so",
    ]
    truth, report = machine.profile(*command, HELDMEM_SAMPLE="16K")
    for method, [expected] in truth.items():
        assert report.total(method) == pytest.approx(expected, rel=0.12), method
    unknown = report.total("[Java frames unknown]") + report.total("[broken stack]")
    assert unknown < 0.01 * report["held"]["bytes"]
    frames = report.under("Leaks.leakJni")[0]["frames"]
    assert frames == [
        "Java_Leaks_allocateInJni",
        "Leaks.allocateInJni",
        "Leaks.leakJni",
        "Leaks.main",
    ]


@pytest.mark.wide
def test_python_functions_are_named(machine):
    script = "def keep(): return [bytes(4000) for _ in range(10000)]\n"
    script += "kept = keep(); print('ready', flush=True); open(0).read()"
    _, report = machine.profile("python3.13", "-c", script)
    assert report.total("keep") == pytest.approx(40e6, rel=0.4)


@pytest.mark.wide
def test_go_callers_of_c_at_its_exit(machine):
    text = machine.check("heldmem run -- cgo_scenes c")
    assert "main.leakString (cgo_scenes.go:24) < main.main" in text
    assert machine.run("heldmem run -- cgo_scenes brief && ls snapshots/*")[0] == 3
