# These run only under --config=aarch64, on real kernels in an emulated machine.

load("//tests:defs.bzl", "program_test")

package(default_testonly = True)

_ONLY_THERE = ["@platforms//cpu:aarch64"]

program_test(
    name = "library_test",
    size = "small",
    data = [
        "//packaging",
        "@aarch64//:bin/aarch64-conda-linux-gnu-objdump",
    ],
    searches_path = True,
    target_compatible_with = _ONLY_THERE,
)

program_test(
    name = "machine_test",
    size = "enormous",
    checked = True,
    data = [
        "init.sh",
        "machine.py",
        "//tests:hazard_runs.py",
        "//tests:ledger_truth.py",
        "//tests:stack_truth.py",
        "//tests/container:grower",
        "//tests/hazards",
        "//tests/programs:forms",
        "//tests/programs:holder",
        "//tests/programs:memory",
        "//tests/programs:sites",
        "//tests/programs:stacks",
        "//tests/scan:leaks",
        "//unwind:code_site_test",
        "//unwind:stack_walker_test",
        "@aarch64_machine//:mark",
    ],
    searches_path = True,
    target_compatible_with = _ONLY_THERE,
    wide_data = [
        "kernel.config",
        "//tests/hazards:sources",
        "//tests/java:libjni.so",
        "//tests/java:programs.jar",
        "//tests/programs:sources",
        "//tests/runtimes:cgo_scenes.go",
        "@aarch64//:bin/aarch64-conda-linux-gnu-gcc",
        "@aarch64_machine_wide//:mark",
        "@go",
        "@linux_source//:mark",
    ],
)
