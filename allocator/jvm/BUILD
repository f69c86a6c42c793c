load("//tools:defs.bzl", "in_process_library")

in_process_library(
    name = "jvm",
    srcs = [
        "counters.cc",
        "flags.cc",
        "heap_sizes.cc",
        "heap_sizes.h",
        "ranges.cc",
        "vm_memory.h",
    ],
    hdrs = [
        "counters.h",
        "flags.h",
        "ranges.h",
    ],
    visibility = ["//allocator:__subpackages__"],
    deps = [
        "//allocator/backend",
        "//base",
        "//schema:figures",
        "//unwind/java",
    ],
)
