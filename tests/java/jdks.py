"""The JDKs that tests run, and their collectors."""

import functools
import subprocess

import pytest
from harness import IS_WIDE, RUNFILES, external

JDKS = [8, 11, 17, 21, 25]
COLLECTORS = ["Serial", "Parallel", "G1", "Z", "Shenandoah"]
FOLDER = RUNFILES / "tests/java"
JAR, JNI_LIBRARY = (FOLDER / "programs.jar").resolve(), (FOLDER / "libjni.so").resolve()


def tool(jdk, name="java"):
    java = external("toolchain/lib/jvm/bin/java" if jdk == 21 else f"jdk{jdk}/java")
    return java.parent / name


def java(jdk, *arguments):
    quiet = ["--sun-misc-unsafe-memory-access=allow", "--enable-native-access=ALL-UNNAMED"]
    return [tool(jdk), *(quiet if jdk >= 25 else []), "-Xmx256m", "-cp", JAR, *arguments]


def using(collector):
    return ["-XX:+UnlockExperimentalVMOptions", f"-XX:+Use{collector}GC"]


@functools.cache
def has(jdk, collector):
    command = [tool(jdk), *using(collector), "-Xmx32m", "-version"]
    return subprocess.run(command, capture_output=True).returncode == 0


def on_every_collector(*usual):
    """Runs a test on the `usual` pairs of a JDK and a collector, and with --config=wide on all."""
    rest = [(jdk, name) for jdk in JDKS for name in COLLECTORS if (jdk, name) not in usual]
    further = [pair for pair in rest if IS_WIDE and has(*pair)]
    return pytest.mark.parametrize(("jdk", "collector"), [*usual, *further])
