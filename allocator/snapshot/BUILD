load("//tools:defs.bzl", "in_process_library", "unit_test")

package(default_visibility = ["//allocator:__subpackages__"])

in_process_library(
    name = "proto",
    hdrs = ["proto.h"],
)

in_process_library(
    name = "retention",
    srcs = ["retention.cc"],
    hdrs = ["retention.h"],
    deps = [
        "//base",
        "//schema:constants",
    ],
)

in_process_library(
    name = "snapshot",
    srcs = [
        "encoder.cc",
        "fields.h",
        "live_cohorts.cc",
        "live_cohorts.h",
        "locations.cc",
        "locations.h",
        "memory_fields.cc",
        "memory_fields.h",
        "profile_stream.cc",
        "reply.cc",
        "snapshot_file.cc",
    ],
    hdrs = [
        "encoder.h",
        "profile_stream.h",
        "reply.h",
        "snapshot_file.h",
    ],
    deps = [
        ":proto",
        ":retention",
        "//allocator:host",
        "//allocator/backend",
        "//allocator/memory",
        "//allocator/profile:tracking",
        "//base",
        "//schema:constants",
        "//unwind",
        "@toolchain//:zlib",
    ],
)

unit_test(
    name = "snapshot_test",
    deps = [
        ":proto",
        ":retention",
    ],
)
