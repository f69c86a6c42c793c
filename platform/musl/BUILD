load("//tools:defs.bzl", "in_process_library")

package(default_visibility = ["//platform:__subpackages__"])

in_process_library(
    name = "musl",
    srcs = ["libc.cc"],
    deps = ["//platform:portable"],
    alwayslink = True,
)
