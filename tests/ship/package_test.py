"""The tarball and the .deb, as someone who has never built heldmem meets them."""

import json
import re
import subprocess

import pytest
from container.runc import GROWER, make_container
from harness import MIB, RUNFILES, TREE, heldmem, installed

TARBALL, DEB = (RUNFILES / "packaging" / name for name in ("heldmem.tar.gz", "heldmem.deb"))


def output_of(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def assert_exact_report(text):
    assert re.search(r"^ +20 MiB +100% +leak < main$", text, re.MULTILINE), text


@pytest.fixture
def bare(work):
    """A container with glibc 2.17 and nothing else."""
    with make_container(work) as container:
        del container.binds["/opt/heldmem"], container.variables["LD_PRELOAD"]
        container.variables["HELDMEM_SAMPLE"] = "all"
        yield container


def test_the_tarball_works_wherever_it_is_moved(work):
    output_of("tar", "-xf", TARBALL, "-C", work.folder)
    tree = (work.folder / "heldmem").rename(work.folder / "else where")
    (work.folder / "link").symlink_to(tree / "bin/heldmem")
    for backend in "glibc", "jemalloc", "mimalloc":
        command = ["run", "--sample=all", "--backend", backend, GROWER, "leak=20"]
        result = work.run(work.folder / "link", *command, LD_PRELOAD=None, TMPDIR=work.folder)
        assert re.search(rf"^grower \(pid \d+\)  {backend} ", result.stderr, re.MULTILINE)
        assert re.search(r"^ +20 MiB .* leak < main$", result.stderr, re.MULTILINE)
    assert (tree / "share/doc/heldmem/deploy/Containerfile").exists()


def test_the_tarball_needs_only_glibc_2_17(bare):
    output_of("tar", "-xf", TARBALL, "-C", bare.root)
    command = "/heldmem/bin/heldmem"
    for backend in "glibc", "mimalloc":
        assert_exact_report(
            bare.run(command, "run", "--backend", backend, "/grower", "leak=20").stderr
        )
    assert "needs a terminal" in bare.run(command, "top", 1).stderr

    for arguments in (
        ["env", "--backend=jemalloc"],
        ["run", "--backend=jemalloc", "/grower", "ready"],
    ):
        result = bare.run(command, *arguments)
        assert (result.returncode, result.stdout) == (1, "")
        assert "jemalloc needs libstdc++.so.6" in result.stderr


def test_the_deb_installs_and_removes(bare):
    database = bare.root / "var/lib/dpkg"
    (database / "updates").mkdir(parents=True)
    (database / "status").write_text(
        "Package: libc6\nStatus: install ok installed\nVersion: 2.17\nArchitecture: amd64\n"
        "Maintainer: -\nDescription: -\n"
    )
    dpkg = [installed("dpkg"), f"--root={bare.root}", "--log=/dev/null"]
    subprocess.run([*dpkg, "--install", DEB], check=True)
    assert output_of(*dpkg, "--verify", "heldmem") == ""
    version = output_of(installed("dpkg-deb"), "--field", DEB, "Version")
    assert heldmem("--version").stdout == f"heldmem {version}"
    assert_exact_report(bare.run("/usr/bin/heldmem", "run", "/grower", "leak=20").stderr)
    report = json.loads(
        bare.run("/usr/bin/heldmem", "report", "--format=json", "/snapshots").stdout
    )
    assert report["stacks"][0]["bytes"] == 20 * MIB
    subprocess.run([*dpkg, "--remove", "heldmem"], check=True)
    assert not (bare.root / "usr").exists()


def test_everything_linked_or_bundled_has_its_licence():
    notices = (TREE / "share/doc/heldmem/THIRD-PARTY").read_text()
    licensed = set(re.findall(r"^======== (\S+) ========$", notices, re.MULTILINE))
    # jni is only the declarations of an interface.
    renamed = {
        "elfutils": ["LGPL-3.0", "GPL-3.0"],
        "elfutils_codecs": ["bzip2", "liblzma", "zstd"],
        "fmt_headers": ["fmt"],
        "ftxui_x86_64": ["ftxui"],
        "httplib": ["cpp-httplib"],
        "jni": [],
        "json": ["nlohmann_json"],
        "libiberty": ["LGPL-3.0", "GPL-3.0"],
        "upb": ["protobuf"],
    }
    linked = re.findall(r"toolchain//:(\w+)", (RUNFILES / "tests/ship/linked").read_text())
    assert "zlib" in linked
    bundled = ["boost", "jemalloc", "mimalloc", "GCC-exception-3.1", "uplot", "d3-flame-graph"]
    assert {each for name in linked + bundled for each in renamed.get(name, [name])} <= licensed


def subcommands():
    return re.search(r"one of (.*) \(", heldmem(check=False).stderr)[1].split(", ")


def test_the_man_page_has_every_option():
    page = output_of(
        installed("man"), "--warnings", "-Tascii", "-l", TREE / "share/man/man1/heldmem.1"
    )
    page = re.sub(r".\x08|\x1b\[\d+m", "", page)
    sections = dict(
        re.findall(r"^   heldmem (\w+)\b(.*?)(?=^ {0,3}\S)", page, re.MULTILINE | re.DOTALL)
    )
    assert list(sections) == subcommands()
    for name, section in sections.items():
        for option in re.findall(
            r"^ +(?:-\w, +)?(--[\w-]+)", heldmem(name, "--help").stdout, re.MULTILINE
        ):
            assert option == "--help" or option in section


def bash_offers(line):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _heldmem
        echo "${COMPREPLY[@]}" """
    words = line.replace("=", " = ").split(" ")
    return output_of(
        "bash", "-c", script, TREE / "share/bash-completion/completions/heldmem", *words
    ).split()


def fish_offers(line):
    script = "source $argv[1]; complete -C $argv[2]"
    path = TREE / "share/fish/vendor_completions.d/heldmem.fish"
    output = output_of(installed("fish"), "--no-config", "-c", script, path, line)
    return [offer.split("\t")[0].split("=")[-1] for offer in output.splitlines()]


def zsh_offers(line):
    """zsh completes only in a terminal. This shows what the line becomes."""
    script = r"""
        zmodload zsh/zpty
        zpty shell zsh -f
        zpty -w shell "fpath+=$0; autoload compinit; compinit -uD; unsetopt auto_list"
        zpty -w shell "heldmem() { print -r -- \"<<\$*>>\"; exit }"
        zpty -w shell "$1"$'\t'
        zpty -r shell output '*<<[a-z]*>>*'
        print -r -- "${${output##*<<}%%>>*}"
    """
    completed = output_of(installed("zsh"), "-fc", script, TREE / "share/zsh/site-functions", line)
    return re.split(r"[ =]", completed.strip())[-1:]


@pytest.mark.parametrize("offers", [bash_offers, fish_offers, zsh_offers])
def test_completion(work, monkeypatch, offers):
    monkeypatch.chdir(work.folder)
    monkeypatch.setenv("HOME", str(work.folder))
    (work.folder / "before.pb.gz").touch()
    assert offers("heldmem rep") == ["report"]
    assert offers("heldmem report --stac") == ["--stacks"]
    assert offers("heldmem run --backend je") == ["jemalloc"]
    assert offers("heldmem report --view=pin") == ["pinned"]
    assert offers("heldmem report --view held bef") == ["before.pb.gz"]
    assert set(offers("heldmem run -- sha224s")) == {"sha224sum"}
