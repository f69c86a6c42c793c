load("//tools:defs.bzl", "in_process_library", "unit_test")

package(default_visibility = ["//allocator:__subpackages__"])

in_process_library(
    name = "threads",
    srcs = [
        "own_threads.cc",
        "wait_limit.cc",
    ],
    hdrs = [
        "own_threads.h",
        "wait_limit.h",
    ],
    deps = [
        "//allocator/hooks",
        "//allocator/host",
        "//allocator/profile:sampler",
        "//base",
    ],
)

unit_test(
    name = "own_threads_test",
    tags = ["bare_threads"],
    deps = [
        ":threads",
        "//allocator/host:started_for_tests",
        "//base:test_support",
    ],
)
