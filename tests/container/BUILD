load("//tests:defs.bzl", "program_test", "test_program")

package(default_testonly = True)

exports_files(["grower.c"])

test_program(
    name = "grower",
    srcs = ["grower.c"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//tests/programs:header"],
)

filegroup(
    name = "runc",
    srcs = [
        "runc.py",
        ":grower",
        "@glibc2.17//:loader",
    ],
    visibility = ["//tests:__subpackages__"],
)

program_test(
    name = "runc_test",
    data = [
        "Unclosed.java",
        ":runc",
        "@toolchain//:lib/jvm/bin/java",
    ],
    searches_path = True,
    tags = ["local"],
)

program_test(
    name = "limit_test",
    checked = True,
    data = [":runc"],
    tags = ["local"],
)
