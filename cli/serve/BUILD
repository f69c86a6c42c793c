load("//tools:defs.bzl", "unit_test", "unity_library")

unity_library(
    name = "formats",
    srcs = [
        "address.cc",
        "metrics.cc",
    ],
    hdrs = [
        "address.h",
        "metrics.h",
    ],
    deps = [
        "//base:parse",
        "//reports/analysis",
        "//reports/findings",
        "//reports/snapshot:model",
        "//util",
    ],
)

cc_library(
    name = "http",
    srcs = ["http.cc"],
    hdrs = ["http.h"],
    # A few requests a minute need no speed, and this compiles much sooner.
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    deps = [
        ":formats",
        "//util",
        "@toolchain//:httplib",
    ],
)

unity_library(
    name = "command",
    srcs = [
        "collector.cc",
        "collector.h",
        "command.cc",
        "pages.cc",
        "pages.h",
    ],
    hdrs = ["command.h"],
    visibility = ["//cli:__pkg__"],
    deps = [
        ":formats",
        ":http",
        "//base:parse",
        "//cli/common",
        "//process",
        "//reports/snapshot",
        "//util",
    ],
)

unit_test(
    name = "serve_test",
    deps = [
        ":formats",
        "//reports/testing:fixtures",
    ],
)
