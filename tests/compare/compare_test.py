"""`heldmem compare`, on real programs."""

import contextlib
import csv
import itertools
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import (
    HELDMEM,
    MIB,
    PATIENCE,
    RUNFILES,
    Report,
    heldmem,
    installed,
    reserve_port,
    wait_until,
)

BURSTS = (RUNFILES / "tests/compare/bursts").resolve()
ONCE = ["--repeat=1"]
SERVER = ["--ready-text=ready", "--idle=50ms"]


def start(work, *arguments, **variables):
    variables = {"LD_PRELOAD": None, "HELDMEM_DIR": None, "TMPDIR": work.folder} | variables
    return work.start(HELDMEM, "compare", *arguments, **variables)


def run(work, *arguments, **variables):
    process = start(work, *arguments, **variables)
    output, errors = process.communicate(timeout=PATIENCE)
    return subprocess.CompletedProcess(arguments, process.returncode, output, errors)


def compare(work, *arguments, status=0, **variables):
    """The JSON, and its variants by name."""
    result = run(work, "--format=json", *arguments, **variables)
    assert result.returncode == status, result.stderr + result.stdout[:2000]
    experiment = json.loads(result.stdout)
    return experiment, {variant["name"]: variant for variant in experiment["variants"]}


def is_alive(pid):
    """An orphan stays listed until process 1 reaps it, which in a container may be never."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return "(zombie)" not in Path(f"/proc/{pid}/status").read_text()
    return False


def with_enough_time(attempt, holds):
    """For a comparison that needs a duration: doubles it until it suits this machine."""
    durations = (f"{500 * 2**n}ms" for n in itertools.count())
    return wait_until(lambda: attempt(next(durations)), "enough time", lambda both: holds(*both))


def test_the_default_set_takes_effect_whatever_the_caller_has_set(work):
    experiment, rows = compare(
        work,
        *ONCE,
        *("--", BURSTS, "threads", 6),
        MALLOC_ARENA_MAX=3,
        MALLOC_CONF="narenas:1",
        GLIBC_TUNABLES="glibc.malloc.arena_max=3",
        HELDMEM_ONLY="another",
    )
    assert list(rows) == [
        *("glibc", "arena-max=1", "arena-max=2", "arena-max=4", "mmap-threshold", "trim"),
        *("jemalloc", "jemalloc-background", "mimalloc"),
    ]
    assert [name for name, row in rows.items() if not row["confirmed"]] == []
    assert [row["arenas"] for row in rows.values()][:4] == [7, 1, 2, 4]
    assert rows["mimalloc"]["backend"] == "mimalloc"
    assert rows["glibc"]["fragmentation"] > 0.9
    for row in rows.values():
        assert row["peak_rss"] >= row["final_rss"] > 0
        assert abs(row["held"] - 6 * 128 * 1024) <= 2 * row["held_margin"]
        assert row["cpu_seconds"] > 0
        assert row["wall_seconds"] > 0
    assert "MALLOC_ARENA_MAX" in experiment["notes"][0]
    assert experiment["best"] == "arena-max=1"
    assert experiment["answer"]["deploy"] == ["MALLOC_ARENA_MAX=1"]
    assert experiment["answer"]["saving_bytes"] == pytest.approx(5 * 8 * MIB, rel=0.1)


@pytest.mark.parametrize("mode", [[], SERVER], ids=["command", "server"])
def test_rss_is_that_of_the_program_without_heldmem(work, mode):
    _, rows = compare(work, *ONCE, *mode, "--arena-max=4,default", BURSTS, "threads", 8)
    for row in rows.values():
        alone = work.start(BURSTS, "threads", 8, LD_PRELOAD=None, **row["env"]).ready()
        resident = alone.resident()
        assert row["final_rss"] == pytest.approx(resident, rel=0.05)
        assert row["peak_rss"] == pytest.approx(resident, rel=0.05)


def test_repeats_are_interleaved_and_shown_again_in_every_format(work):
    saved = work.folder / "saved"
    first = run(work, "--arena-max= 1, Default", "--repeat=2", "--dir", saved, BURSTS, "threads", 4)
    order = re.findall(r"\[\d/4\] (\S+):", first.stderr)
    assert order == ["arena-max=1", "glibc"] * 2
    assert " left" in first.stderr
    assert "Use arena-max=1" in first.stdout
    assert "█" in first.stdout

    assert run(work, saved).stdout == first.stdout
    assert run(work, saved, "--format=json").stdout == (saved / "experiment.json").read_text()
    experiment, rows = compare(work, saved / "experiment.json", "--by=peak")
    assert experiment["answer"]["measure"] == "peak_rss"
    for each in rows["glibc"]["runs"]:
        assert each["rss_over_time"][-1][1] == each["final_rss"]
        assert len(Report(each["snapshot"])["arenas"]) == 5
    table = list(csv.DictReader(run(work, saved, "--format=csv").stdout.splitlines()))
    assert [int(row["peak_rss"]) for row in table] == [row["peak_rss"] for row in rows.values()]
    assert "| **arena-max=1** |" in run(work, saved, "--format=markdown").stdout

    again, _ = compare(work, *ONCE, "--backend=glibc", "--dir", saved, "true")
    assert Path(again["folder"]).parent == saved
    assert run(work, saved).stdout == first.stdout


def test_settings_that_change_nothing_make_no_clear_difference(work):
    experiment, _ = compare(work, "--variant=other: UNUSED=1", BURSTS, "threads", 2)
    assert experiment["answer"]["kind"] == "no_clear_difference"
    assert experiment["answer"]["deploy"] == []
    assert experiment["best"] == "glibc"


@pytest.mark.parametrize("mode", [[], ["--ready-text=ready", "--idle=1500ms"]])
def test_a_leak_is_called_one(work, mode):
    experiment, _ = compare(work, *ONCE, *mode, "--backend=glibc", BURSTS, "leak", 2500)
    assert experiment["answer"]["kind"] == "leak"
    assert "no allocator will fix it" in experiment["answer"]["text"]
    assert "LoseRecords" in experiment["answer"]["text"]


def test_children_count_and_shared_pages_count_once(work):
    script = f"{BURSTS} family 3; true"
    _, rows = compare(work, *ONCE, *SERVER, "--backend=glibc", "sh", "-c", script)
    assert rows["glibc"]["runs"][0]["processes"] == 5
    assert 56 * MIB < rows["glibc"]["idle_rss"] < 64 * MIB


def test_a_wrapper_script_does_not_hide_the_program(work):
    script = f"{BURSTS} threads 4; sleep 0.1"
    _, rows = compare(work, *ONCE, "--backend=glibc", "bash", "-c", script)
    assert rows["glibc"]["arenas"] == 5
    assert 32 * MIB < rows["glibc"]["final_rss"] < 40 * MIB


def test_a_daemon_is_measured_and_stopped(work):
    script = f"exec 3<&0; setsid {BURSTS} threads 2 <&3 & echo $! > pid"
    _, rows = compare(work, *ONCE, *SERVER, "--backend=glibc", "sh", "-c", script)
    assert rows["glibc"]["idle_rss"] > 16 * MIB
    assert not is_alive((work.folder / "pid").read_text().strip())


def test_idling_shows_what_trimming_returns(work):
    def attempt(duration):
        arguments = ["--ready-text=ready", "--variant=t: HELDMEM_TRIM_EVERY=200ms", "--by=idle"]
        return compare(work, *ONCE, *arguments, f"--idle={duration}", BURSTS, "threads", 4)

    experiment, _ = with_enough_time(
        attempt, lambda _, rows: rows["t"]["idle_rss"] < rows["glibc"]["idle_rss"] / 4
    )
    assert experiment["answer"]["deploy_needs_heldmem"]
    assert "libheldmem.so" in experiment["answer"]["deploy"][1]


def test_a_server_that_the_request_wakes_is_still_confirmed(work):
    arguments = ["--backend=glibc", "--duration=100ms", "--idle=0", "--ready-text=ready"]
    script = '$| = 1; print "ready\\n"; sleep 999'
    _, rows = compare(work, *ONCE, *arguments, installed("perl"), "-e", script)
    assert rows["glibc"]["confirmed"]


def test_redis_under_its_benchmark(work):
    port = reserve_port()
    load = f"{installed('redis-benchmark')} -p {port} -t set -n 10000 -r 100000 -d 1000 -P 50 -q"
    _, rows = compare(
        work,
        *(*ONCE, "--backend=jemalloc,mimalloc", "--arena-max=2"),
        *("--ready-port", port, "--load", load, "--idle=50ms"),
        *(installed("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""),
    )
    for name in ["jemalloc", "mimalloc"]:
        assert rows[name]["confirmed"]
        assert rows[name]["idle_rss"] > rows[name]["held"] > 8 * MIB
    # Distributions link it with jemalloc.
    assert rows["arena-max=2"]["status"] == "no_effect"
    assert "ran on jemalloc" in rows["arena-max=2"]["problem"]


def test_a_setting_that_is_overridden_or_misplaced_is_marked(work):
    _, rows = compare(
        work,
        *(*ONCE, "--arena-max=1,4", "--variant=MALLOC_CONF=narenas:1"),
        *("--variant=typo: MALLOC_MMAP_THRESHOLD=4096", "--variant=word: MALLOC_TOP_PAD_=lots"),
        *("env", "MALLOC_ARENA_MAX=4", BURSTS, "threads", 1),
    )
    assert [row["status"] for row in rows.values()] == ["no_effect", "ok"] + ["no_effect"] * 3
    assert rows["arena-max=1"]["problem"] == "the program ran with MALLOC_ARENA_MAX=4"
    assert rows["arena-max=1"]["final_rss"] is None


def test_failures_are_marked_rows_and_the_others_stand(work):
    variants = {
        "crash": "kill -SEGV $$",
        "fail": "exit 3",
        "hang": "setsid sleep 999 & echo $! > pid; wait",
        "grow": f"sleep 999 | {BURSTS} threads 8",
    }
    arguments = [f'--variant={name}: DO="{script}"' for name, script in variants.items()]
    arguments += ["--repeat=2", "--max-rss=40M"]
    command = ["sh", "-c", 'printf "last \\033[2Jwords\\n" >&2; eval "$DO"']
    pid_file = work.folder / "pid"

    def attempt(duration):
        pid_file.write_text("")
        return compare(work, *arguments, f"--timeout={duration}", *command)

    def only_the_hang_timed_out(_, rows):
        late = [name for name, row in rows.items() if row["status"] == "timed_out"]
        return late == ["hang"] and pid_file.read_text()

    experiment, rows = with_enough_time(attempt, only_the_hang_timed_out)
    statuses = ["ok", "crashed", "failed", "timed_out", "out_of_memory"]
    assert [row["status"] for row in rows.values()] == statuses
    assert [len(row["runs"]) for row in rows.values()] == [2, 1, 1, 1, 1]
    assert all(rows[name]["peak_rss"] is None for name in variants)
    assert not is_alive(pid_file.read_text().strip())
    text = run(work, experiment["folder"]).stdout
    assert "FAILED: was killed by signal 11" in text
    assert text.count("    last \\x1b[2Jwords") == 4


def test_a_run_that_the_kernel_kills_for_memory_says_so(work, cgroups):
    cgroups[1].limit(32 * MIB)
    join = f'echo $$ > {cgroups[1].folder}/cgroup.procs; exec "$@"'
    _, rows = compare(
        work, *ONCE, "--arena-max=1,default", "sh", "-c", join, "sh", BURSTS, "threads", 8
    )
    assert rows["arena-max=1"]["status"] == "ok"
    assert rows["glibc"]["status"] == "out_of_memory"


@pytest.mark.parametrize(
    ("arguments", "script", "problem", "output"),
    [
        (["--ready=false", "--timeout=300ms"], "sleep 99", "was not ready", []),
        (["--ready=true", "--load=echo no; exit 2"], "sleep 99", "the load exited", ["no"]),
        (["--duration=99s"], "echo bye", "ended before", ["bye"]),
    ],
)
def test_a_server_that_cannot_be_measured(work, arguments, script, problem, output):
    _, rows = compare(work, "--backend=glibc", *arguments, "sh", "-c", script, status=1)
    assert problem in rows["glibc"]["problem"]
    assert rows["glibc"]["last_output"] == output


def test_a_load_that_does_not_end(work):
    def attempt(duration):
        arguments = ["--ready=true", "--load=sleep 999", f"--timeout={duration}"]
        return compare(work, "--backend=glibc", *arguments, "sleep", 999, status=1)

    _, rows = with_enough_time(attempt, lambda _, rows: "not ready" not in rows["glibc"]["problem"])
    assert "load did not end" in rows["glibc"]["problem"]
    assert rows["glibc"]["last_output"] == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interruption_keeps_what_finished_and_leaves_no_process(work, number):
    hang = "trap '' TERM INT; setsid sleep 999 & echo $$ $! > new; mv new pids; wait"
    process = start(
        work, f'--variant=hang: DO="{hang}"', "--dir=saved", "--", "sh", "-c", 'eval "$DO"'
    )
    wait_until((work.folder / "pids").exists, "the second run")
    os.killpg(process.pid, number)
    output, _ = process.communicate(timeout=PATIENCE)
    assert process.returncode == -number
    assert number == signal.SIGKILL or "Interrupted" in output
    pids = (work.folder / "pids").read_text().split()
    wait_until(lambda: not any(map(is_alive, pids)), "the processes to go")
    experiment, rows = compare(work, "saved")
    assert experiment["interrupted"]
    assert [row["status"] for row in rows.values()] == ["ok", "not_run"]


def test_every_run_reads_a_redirected_file_from_its_start(work):
    (work.folder / "input").write_text("line\n")
    with (work.folder / "input").open() as file:
        arguments = ["--backend=glibc", "--dir", work.folder / "saved", "grep", "-q", "line"]
        assert "FAILED" not in heldmem("compare", *arguments, stdin=file).stdout


@pytest.mark.parametrize(
    "flag",
    [
        *("--backend=glibc,tcmalloc", "--backend=,", "--arena-max=0", "--arena-max=1,-2"),
        *("--repeat=0", "--repeat=101", "--format=xml", "--idle=soon", "--ready-port=65536"),
        *("--variant=x: 1=2", "--variant=x: A='b", "--variant=glibc: A=1", "--by=idle"),
        *("--variant=x: LD_PRELOAD=/no/such.so", "--output=/no/such/file", "--dir=/proc/x"),
        "--no-such-flag",
    ],
)
def test_a_bad_flag_is_refused_before_anything_runs(work, flag):
    result = run(work, flag, "--", "touch", "ran")
    assert result.returncode != 0
    assert len(result.stderr.splitlines()) == 1
    assert not (work.folder / "ran").exists()


def test_a_missing_command_or_folder_is_named(work):
    assert "cannot run ./nothing: No such file" in run(work, "./nothing").stderr
    (work.folder / "empty").mkdir()
    assert "empty/: no experiment, and no snapshot" in run(work, "empty/").stderr


def test_production_folders_are_grouped_by_their_settings(work):
    for pod, limit in [("a", None), ("b", 1), ("c", None), ("d", 1)]:
        settings = {"HELDMEM_DIR": f"pods/{pod}", "HELDMEM_AT_EXIT": 1, "MALLOC_ARENA_MAX": limit}
        work.run(BURSTS, "threads", 4, **settings)
        work.run("true", **settings)
    (work.folder / "pods/a/cut.pb.gz").write_bytes(b"\x1f\x8b")
    for sources in [["pods"], [f"pods/{pod}" for pod in "abcd"]]:
        experiment, rows = compare(work, *sources)
        assert {name: len(row["runs"]) for name, row in rows.items()} == {
            "glibc": 2,
            "arena-max=1": 2,
        }
        assert rows["glibc"]["cpu_seconds"] is None
        assert experiment["answer"]["deploy"] == ["MALLOC_ARENA_MAX=1"]
