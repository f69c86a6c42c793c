load("//tools:defs.bzl", "in_process_library")

package(default_visibility = ["//platform:__subpackages__"])

in_process_library(
    name = "glibc",
    srcs = ["libc.cc"],
    linkopts = [
        "-ldl",
        "-pthread",
    ],
    deps = ["//platform:portable"],
    alwayslink = True,
)
