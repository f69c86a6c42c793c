load("//tools:defs.bzl", "unity_library")

unity_library(
    name = "attach",
    visibility = ["//cli:__subpackages__"],
    deps = [
        "//base:seccomp",
        "//platform:borrowed_thread",
        "//process",
        "//schema:constants",
        "//util",
    ],
)
