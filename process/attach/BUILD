load("//platform:defs.bzl", "if_threads_can_be_borrowed")
load("//tools:defs.bzl", "unity_library")

alias(
    name = "attach",
    actual = if_threads_can_be_borrowed(":with_ptrace", ":refusal"),
    visibility = ["//cli:__subpackages__"],
)

unity_library(
    name = "with_ptrace",
    exclude = ["refusal.cc"],
    deps = [
        "//base:seccomp",
        "//platform:borrowed_thread",
        "//process",
        "//schema:constants",
        "//util",
    ],
)

cc_library(
    name = "refusal",
    srcs = ["refusal.cc"],
    hdrs = ["attach.h"],
    deps = ["//process"],
)
