load("//tools:defs.bzl", "in_process_library")

in_process_library(
    name = "entry",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["entry.h"],
    ),
    hdrs = ["entry.h"],
    # The compiler must not turn our definitions into calls to themselves.
    copts = ["-fno-builtin"],
    visibility = ["//allocator:__pkg__"],
    deps = [
        "//allocator:bootstrap",
        "//allocator:host",
        "//allocator/backend",
        "//allocator/profile:tracking",
        "//allocator/trigger",
    ],
    alwayslink = True,
)
