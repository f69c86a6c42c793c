load("//tests:defs.bzl", "program_test", "test_library", "test_program")

package(
    default_testonly = True,
    default_visibility = ["//bench:__pkg__"],
)

[
    rule(
        name = name,
        srcs = [source],
        deps = ["//tests/programs:header"],
    )
    for rule, name, source in [
        (test_program, "busy", "busy.c"),
        (test_program, "obedient", "obedient.c"),
        (test_library, "libplugin.so", "plugin.c"),
    ]
]

filegroup(
    name = "attaching",
    srcs = [
        "attaching.py",
        ":busy",
        ":libplugin.so",
        ":obedient",
    ],
)

program_test(
    name = "attach_test",
    data = [
        ":attaching",
        "//tests/container:runc",
        "//tests/service:namespace.py",
        "@glibc2.28//:loader",
        "@glibc2.39//:loader",
        "@toolchain//:lib/libstdc++.so.6",
    ],
    searches_path = True,
    tags = ["local"],
)

program_test(
    name = "safety_test",
    data = [":attaching"],
)

program_test(
    name = "software_test",
    data = [
        "Leaker.java",
        ":attaching",
        "//tests/java:jdks",
    ],
    searches_path = True,
)
