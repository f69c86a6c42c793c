load("//tools:defs.bzl", "in_process_library")

package(default_visibility = ["//platform:__subpackages__"])

in_process_library(
    name = "x86_64",
    srcs = [
        "frame_rule.cc",
        "stubs.cc",
    ],
    hdrs = [
        "float_guard.h",
        "frame_rule.h",
        "instructions.h",
        "machine_code.h",
        "registers.h",
        "stubs.h",
    ],
)

cc_library(
    name = "stack_shapes",
    testonly = True,
    srcs = ["stack_shapes.cc"],
    hdrs = ["stack_shapes.h"],
    # The shapes must be the same in every configuration.
    copts = [
        "-O2",
        "-fno-sanitize=all",
        "-fomit-frame-pointer",
    ],
)

cc_library(
    name = "borrowed_thread",
    srcs = ["borrowed_thread.cc"],
    hdrs = ["borrowed_thread.h"],
)
