load("//tests:defs.bzl", "program_test")

package(default_testonly = True)

exports_files(["toolchain.py"])

[
    program_test(
        name = name,
        size = "large",
        checked = True,
        data = [
            "toolchain.py",
            "//tests:hazard_runs.py",
            "//tests:ledger_truth.py",
            "//tests:stack_truth.py",
            "//tests/container:grower.c",
            "//tests/hazards",
            "//tests/hazards:sources",
            "//tests/programs:sources",
            "//tests/scan:leaks.c",
        ],
        searches_path = True,
        tags = ["local"],
    )
    for name in [
        "hazards_test",
        "profile_test",
    ]
]

program_test(
    name = "cxx_test",
    size = "large",
    data = [
        "//tests/hazards:sources",
        "//tests/programs:sources",
        "@zig",
    ],
    tags = [
        "manual",
        "wide",
    ],
)
