load("//tools:defs.bzl", "in_process_library", "unit_test")

package(default_visibility = ["//allocator:__subpackages__"])

in_process_library(
    name = "proto",
    hdrs = ["proto.h"],
    deps = ["//schema:figures"],
)

in_process_library(
    name = "disk_budget",
    srcs = ["disk_budget.cc"],
    hdrs = ["disk_budget.h"],
    deps = [
        "//base",
        "//base:entries",
        "//schema:constants",
    ],
)

in_process_library(
    name = "stack_picker",
    srcs = ["stack_picker.cc"],
    hdrs = ["stack_picker.h"],
    deps = ["//base"],
)

in_process_library(
    name = "timeline",
    srcs = ["timeline.cc"],
    hdrs = ["timeline.h"],
    deps = [":proto"],
)

in_process_library(
    name = "snapshot",
    srcs = [
        "encoder.cc",
        "figures.cc",
        "figures.h",
        "locations.cc",
        "locations.h",
        "process_timeline.cc",
        "profile_stream.cc",
        "reply.cc",
        "samples.cc",
        "samples.h",
        "snapshot_file.cc",
    ],
    hdrs = [
        "encoder.h",
        "process_timeline.h",
        "profile_stream.h",
        "reply.h",
        "snapshot_file.h",
    ],
    deps = [
        ":disk_budget",
        ":proto",
        ":stack_picker",
        ":timeline",
        "//allocator/backend",
        "//allocator/host",
        "//allocator/jvm",
        "//allocator/memory",
        "//allocator/profile:tracking",
        "//allocator/python",
        "//allocator/scan",
        "//allocator/threads",
        "//base",
        "//schema:constants",
        "//unwind",
        "//unwind/java",
        "//unwind/java:class_origins",
        "//unwind/python",
        "@toolchain//:zlib",
    ],
)

unit_test(
    name = "stack_picker_test",
    deps = [
        ":stack_picker",
        "//allocator/profile:tables",
    ],
)

unit_test(
    name = "timeline_test",
    deps = [":timeline"],
)

unit_test(
    name = "snapshot_test",
    deps = [
        ":disk_budget",
        ":proto",
    ],
)
