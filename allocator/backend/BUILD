load("//tools:defs.bzl", "in_process_library")

in_process_library(
    name = "backend",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//allocator:__subpackages__"],
    deps = [
        "//allocator:bootstrap",
        "//allocator:host",
        "//allocator:settings",
        "//allocator/profile:tracking",
        "//base",
        "//unwind:elf",
    ],
)
