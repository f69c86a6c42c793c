load("//tools:defs.bzl", "in_process_library")

package(default_visibility = [
    "//allocator:__subpackages__",
    "//unwind:__subpackages__",
])

in_process_library(
    name = "go",
    srcs = ["go.cc"],
    hdrs = ["go.h"],
    deps = [
        "//base",
        "//unwind",
    ],
)
