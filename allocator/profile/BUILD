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
        "buffer_history.cc",
        "frame_store.cc",
        "growth_map.cc",
        "heap_profile.cc",
        "heap_profile_mappings.cc",
        "heap_profile_pools.cc",
        "heap_profile_resources.cc",
        "live_table.cc",
        "mapping_table.cc",
        "profile_access.h",
        "stack_table.cc",
        "thinning.cc",
    ],
    hdrs = [
        "buffer_history.h",
        "estimate.h",
        "fair_peak.h",
        "frame_store.h",
        "free_filter.h",
        "growth_map.h",
        "heap_profile.h",
        "live_table.h",
        "mapping_table.h",
        "record_table.h",
        "resource.h",
        "stack_table.h",
        "thinning.h",
    ],
    deps = [
        "//base",
        "//schema:figures",
        "//unwind",
        "@toolchain//:xxhash",
    ],
)

in_process_library(
    name = "tracking",
    srcs = ["tracking.cc"],
    hdrs = [
        "frame_buffer.h",
        "pools.h",
        "tracking.h",
    ],
    deps = [
        ":sampler",
        ":tables",
        "//base",
        "//unwind",
        "//unwind/runtimes",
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

unit_test(
    name = "address_tables_test",
    deps = [
        ":tables",
        "//base:test_support",
    ],
)

unit_test(
    name = "resources_test",
    deps = [":tables"],
)

unit_test(
    name = "history_test",
    deps = [":tables"],
)
