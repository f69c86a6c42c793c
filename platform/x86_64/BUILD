load("//tools:defs.bzl", "in_process_library")

package(default_visibility = ["//platform:__subpackages__"])

_ONLY_HERE = ["@platforms//cpu:x86_64"]

in_process_library(
    name = "cpu",
    srcs = [
        "frame_rule.cc",
        "machine_code.cc",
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
    target_compatible_with = _ONLY_HERE,
    deps = ["//platform/common"],
)

cc_library(
    name = "stack_shapes",
    testonly = True,
    srcs = ["stack_shapes.cc"],
    target_compatible_with = _ONLY_HERE,
)

cc_library(
    name = "borrowed_thread",
    srcs = ["borrowed_thread.cc"],
    hdrs = ["borrowed_thread.h"],
    target_compatible_with = _ONLY_HERE,
)
