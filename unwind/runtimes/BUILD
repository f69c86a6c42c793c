load("//tools:defs.bzl", "in_process_library")

package(default_visibility = ["//allocator:__subpackages__"])

in_process_library(
    name = "runtimes",
    srcs = ["runtimes.cc"],
    hdrs = ["runtimes.h"],
    deps = [
        "//unwind",
        "//unwind/go",
        "//unwind/java",
        "//unwind/python",
    ],
)
