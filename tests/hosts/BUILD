# Unusual hosts: sandboxes, emulators, sanitizers, and other ways to load the library.

load("//tests:defs.bzl", "program_test", "test_library", "test_program")

package(default_testonly = True)

[
    test_program(
        name = name,
        srcs = [name + ".c"],
        copts = ["-Wno-alloc-size-larger-than"],
        deps = ["//tests/programs:header"],
    )
    for name in [
        "failures",
        "opener",
    ]
]

test_library(
    name = "libauditor.so",
    srcs = ["auditor.c"],
)

program_test(
    name = "loading_test",
    checked = True,
    data = [
        ":failures",
        ":libauditor.so",
        ":opener",
        "//tests/hazards",
        "//tests/programs",
        "@glibc2.17//:loader",
        "@glibc2.28//:loader",
        "@glibc2.39//:loader",
        "@toolchain//:lib/libstdc++.so.6",
    ],
)

program_test(
    name = "sanitizer_test",
    data = ["sanitized.c"],
    searches_path = True,
)

program_test(
    name = "sandbox_test",
    checked = True,
    data = [
        "//tests/hazards",
        "//tests/programs",
    ],
    searches_path = True,
)
