load("//tools:defs.bzl", "in_process_library", "unit_test")

_PLAN = [
    "limit_levels",
    "limit_plan",
]

in_process_library(
    name = "limit_plan",
    srcs = [name + ".cc" for name in _PLAN],
    hdrs = [name + ".h" for name in _PLAN],
    deps = [
        "//allocator/memory:kernel",
        "//schema:limit",
    ],
)

in_process_library(
    name = "trigger",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"] + [name + ".cc" for name in _PLAN],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [name + ".h" for name in _PLAN],
    ),
    visibility = ["//allocator:__subpackages__"],
    deps = [
        ":limit_plan",
        "//allocator/hooks",
        "//allocator/host",
        "//allocator/profile:tracking",
        "//allocator/scan",
        "//allocator/snapshot",
        "//allocator/threads",
        "//base",
        "//schema:constants",
        "//schema:limit",
    ],
)

unit_test(
    name = "limit_plan_test",
    deps = [":limit_plan"],
)
