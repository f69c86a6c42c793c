load("//tests:defs.bzl", "program_test", "test_program")

test_program(
    name = "bursts",
    testonly = True,
    srcs = ["bursts.c"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//tests/programs:header"],
)

program_test(
    name = "compare_test",
    data = [":bursts"],
    searches_path = True,
)
