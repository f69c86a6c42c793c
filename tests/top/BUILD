load("//tests:defs.bzl", "program_test", "test_program")

package(default_testonly = True)

test_program(
    name = "busy",
    srcs = ["busy.c"],
    deps = ["//tests/programs:header"],
)

program_test(
    name = "top_test",
    data = [
        ":busy",
        "//tests/service:prefork",
    ],
    searches_path = True,
)
