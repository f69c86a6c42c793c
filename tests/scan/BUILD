load("//tests:defs.bzl", "program_test", "test_program")

package(default_testonly = True)

exports_files(["leaks.c"])

[
    test_program(
        name = name,
        srcs = [name + ending],
        copts = ["-g"],
        visibility = [
            "//bench:__pkg__",
            "//tests:__subpackages__",
        ],
        deps = ["//tests/programs:header"],
    )
    for name, ending in [
        ("hosts", ".c"),
        ("leaks", ".c"),
        ("roots", ".cc"),
    ]
]

program_test(
    name = "scan_test",
    checked = True,
    data = [
        ":hosts",
        ":roots",
        "@glibc2.17//:loader",
        "@glibc2.28//:loader",
        "@glibc2.39//:loader",
        "@toolchain//:lib/libstdc++.so.6",
    ],
    searches_path = True,
)

program_test(
    name = "check_test",
    data = [
        "leaks.c",
        ":hosts",
        ":leaks",
        "//tests/programs:header_files",
    ],
    searches_path = True,
)

program_test(
    name = "software_test",
    data = [
        "Service.java",
        "@toolchain//:lib/jvm/bin/java",
    ],
    searches_path = True,
)
