load("//tools:defs.bzl", "in_process_library", "unit_test")

package(default_visibility = ["//allocator:__subpackages__"])

_MARKING = [
    "block_map",
    "marker",
]

in_process_library(
    name = "marking",
    srcs = [name + ".cc" for name in _MARKING],
    hdrs = [name + ".h" for name in _MARKING],
    deps = ["//base"],
)

in_process_library(
    name = "scan",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"] + [name + ".cc" for name in _MARKING],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [name + ".h" for name in _MARKING],
    ),
    deps = [
        ":marking",
        "//allocator/backend",
        "//allocator/host",
        "//allocator/jvm",
        "//allocator/memory",
        "//allocator/memory:kernel",
        "//allocator/profile:tracking",
        "//allocator/threads",
        "//base",
        "//base:entries",
        "//platform/loader",
        "//schema:constants",
        "//schema:figures",
        "//unwind",
    ],
)

unit_test(
    name = "marking_test",
    deps = [":marking"],
)
