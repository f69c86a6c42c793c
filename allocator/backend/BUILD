load("//tools:defs.bzl", "in_process_library")

in_process_library(
    name = "backend",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//allocator:__subpackages__"],
    deps = [
        "//allocator/hooks",
        "//allocator/host",
        "//allocator/profile:tracking",
        "//base",
        "//platform/loader",
        "//schema:figures",
    ],
)
