load("//platform:defs.bzl", "FAST_PATH_COPTS")
load("//tools:defs.bzl", "in_process_library")

in_process_library(
    name = "entry",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = [
        # The compiler must not turn our definitions into calls to themselves.
        "-fno-builtin",
    ] + FAST_PATH_COPTS,
    visibility = ["//allocator:__pkg__"],
    deps = [
        "//allocator/backend",
        "//allocator/hooks",
        "//allocator/host",
        "//allocator/memory:resources",
        "//allocator/profile:tracking",
        "//allocator/python",
        "//allocator/scan",
        "//allocator/threads",
        "//allocator/trigger",
        "//base:seccomp",
        "//schema:constants",
        "//unwind/runtimes",
    ],
    alwayslink = True,
)
