load("//tools:defs.bzl", "in_process_library")

in_process_library(
    name = "backend",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//allocator:__subpackages__"],
    deps = [
        "//allocator/hooks",
        "//allocator/host",
        "//allocator/profile:tracking",
        "//allocator/threads",
        "//base",
        "//platform/loader",
        "//schema:constants",
        "//schema:figures",
    ],
)
