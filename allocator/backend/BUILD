load("//tools:defs.bzl", "in_process_library")

in_process_library(
    name = "backend",
    srcs = glob(["*.cc"]) + ["adapters.h"],
    hdrs = ["backend.h"],
    visibility = ["//allocator:__subpackages__"],
    deps = [
        "//allocator:bootstrap",
        "//allocator:settings",
        "//allocator/profile:tracking",
        "//base",
        "//unwind:elf",
    ],
)
