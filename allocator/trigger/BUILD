load("//tools:defs.bzl", "in_process_library")

in_process_library(
    name = "trigger",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//allocator:__subpackages__"],
    deps = [
        "//allocator:host",
        "//allocator/profile:tracking",
        "//allocator/snapshot",
        "//base",
        "//schema:constants",
    ],
)
