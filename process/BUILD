load("//tools:defs.bzl", "unit_test", "unity_library")

unity_library(
    name = "process",
    srcs = [
        "proc.cc",
        "request.cc",
        "target.cc",
    ],
    hdrs = [
        "proc.h",
        "request.h",
        "target.h",
    ],
    linkopts = ["-pthread"],
    visibility = [
        "//cli:__subpackages__",
        "//process:__subpackages__",
        "//reports:__subpackages__",
    ],
    deps = [
        "//base:parse",
        "//reports/snapshot",
        "//reports/util",
        "//schema:constants",
    ],
)

unit_test(
    name = "target_test",
    deps = [
        ":process",
        "//reports/testing:fixtures",
    ],
)
