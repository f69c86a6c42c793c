load("//tools:defs.bzl", "in_process_library", "unit_test")

package(default_visibility = ["//allocator:__subpackages__"])

in_process_library(
    name = "duty_cycle",
    srcs = ["duty_cycle.cc"],
    hdrs = ["duty_cycle.h"],
)

in_process_library(
    name = "python",
    srcs = [
        "arrow.cc",
        "hook_budget.h",
        "objects.cc",
    ],
    hdrs = [
        "arrow.h",
        "objects.h",
    ],
    deps = [
        ":duty_cycle",
        "//allocator/host",
        "//allocator/profile:tracking",
        "//base",
        "//schema:figures",
        "//unwind/python",
    ],
)

unit_test(
    name = "duty_cycle_test",
    deps = [":duty_cycle"],
)
