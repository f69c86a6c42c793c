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
    visibility = ["//reports:__subpackages__"],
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
