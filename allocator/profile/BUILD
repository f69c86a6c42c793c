load("//tools:defs.bzl", "in_process_library", "unit_test")

package(default_visibility = ["//allocator:__subpackages__"])

in_process_library(
    name = "sampler",
    srcs = ["sampler.cc"],
    hdrs = ["sampler.h"],
    deps = ["//base"],
)

in_process_library(
    name = "tables",
    srcs = [
        "heap_profile.cc",
        "live_table.cc",
        "stack_table.cc",
    ],
    hdrs = [
        "estimate.h",
        "free_filter.h",
        "heap_profile.h",
        "live_table.h",
        "record_table.h",
        "stack_table.h",
    ],
    deps = [
        "//base",
        "//unwind",
        "@toolchain//:xxhash",
    ],
)

in_process_library(
    name = "tracking",
    srcs = [
        "frame_buffer.h",
        "tracking.cc",
    ],
    hdrs = ["tracking.h"],
    deps = [
        ":sampler",
        ":tables",
        "//base",
        "//unwind",
        "//unwind/java",
    ],
)

unit_test(
    name = "sampler_test",
    deps = [
        ":sampler",
        ":tables",
    ],
)

unit_test(
    name = "heap_profile_test",
    srcs = [
        "heap_profile_test.cc",
        "profile_contents.h",
    ],
    deps = [
        ":tables",
        "//base:test_support",
    ],
)

unit_test(
    name = "concurrency_test",
    srcs = [
        "concurrency_test.cc",
        "profile_contents.h",
    ],
    tags = ["concurrent"],
    deps = [
        ":tables",
        "//base:test_support",
    ],
)
