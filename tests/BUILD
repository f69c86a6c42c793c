load(":defs.bzl", "program_test")

exports_files([
    "hazard_runs.py",
    "ledger_truth.py",
    "run_pytest.sh",
    "stack_truth.py",
])

filegroup(
    name = "harness",
    srcs = [
        "conftest.py",
        "harness.py",
        "servers.py",
    ],
    visibility = ["//tests:__subpackages__"],
)

_GLIBCS = [
    "@glibc2.17//:loader",
    "@glibc2.28//:loader",
    "@glibc2.39//:loader",
    "@toolchain//:lib/libstdc++.so.6",
]

program_test(
    name = "accuracy_test",
    data = [
        "//tests/programs",
        "@pprof",
    ],
)

program_test(
    name = "names_test",
    data = ["//tests/programs"],
)

program_test(
    name = "stacks_test",
    data = [
        "stack_truth.py",
        "//tests/programs",
    ] + _GLIBCS,
)

program_test(
    name = "hazards_test",
    size = "large",
    checked = True,
    data = [
        "hazard_runs.py",
        "//tests/hazards",
    ] + _GLIBCS,
)

program_test(
    name = "hazards_wide_test",
    size = "enormous",
    checked = True,
    data = [
        "hazard_runs.py",
        "//tests/hazards",
    ],
    tags = [
        "manual",
        "wide",
    ],
)

program_test(
    name = "settings_test",
    data = ["//tests/programs"],
)

program_test(
    name = "storm_test",
    checked = True,
    data = ["//tests/programs"],
)

program_test(
    name = "trigger_test",
    checked = True,
    data = ["//tests/programs"],
)

program_test(
    name = "periods_test",
    checked = True,
    data = ["//tests/programs"],
)

program_test(
    name = "waits_test",
    checked = True,
    data = ["//tests/programs"],
)

program_test(
    name = "faults_test",
    checked = True,
    data = ["//tests/programs"],
    searches_path = True,
)

program_test(
    name = "software_test",
    data = ["//tests/programs"],
    searches_path = True,
)

program_test(
    name = "library_test",
    size = "small",
    data = [
        "@glibc2.39//:loader",
        "@toolchain//:bin/x86_64-conda-linux-gnu-objdump",
        "@toolchain//:lib/libstdc++.so.6",
    ],
)

program_test(
    name = "command_test",
    data = [
        "//examples:catalog",
        "//examples:demo.sh",
        "//tests/programs",
        "//tools:install.sh",
        "@toolchain//:lib/jvm/bin/java",
    ],
    searches_path = True,
)

program_test(
    name = "summary_test",
    size = "small",
    data = ["//tools:test_results.py"],
)

program_test(
    name = "soak_test",
    size = "enormous",
    data = ["//tests/programs"],
    tags = ["manual"],
)

program_test(
    name = "java_test",
    size = "large",
    data = [
        "//tests/java:jdks",
        "//tests/programs",
    ],
)

program_test(
    name = "perf_map_test",
    data = [
        "//tests/java",
        "//tests/programs",
    ],
    searches_path = True,
)

program_test(
    name = "memory_test",
    data = [
        "ledger_truth.py",
        "//tests/programs",
    ] + _GLIBCS,
)

program_test(
    name = "timeline_test",
    checked = True,
    data = ["//tests/programs"],
)

program_test(
    name = "time_test",
    data = ["//tests/programs"] + glob(["formats/*"]),
)
