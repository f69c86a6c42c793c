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
        "//reports/util",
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
        "//reports/util",
        "@toolchain//:httplib",
    ],
)

unity_library(
    name = "command",
    srcs = [
        "collector.cc",
        "collector.h",
        "command.cc",
        "follower.cc",
        "follower.h",
        "pages.cc",
        "pages.h",
    ],
    hdrs = ["command.h"],
    visibility = ["//cli:__pkg__"],
    deps = [
        ":formats",
        ":http",
        "//base:parse",
        "//cli:command",
        "//process",
        "//reports/snapshot",
        "//reports/symbols",
        "//reports/util",
    ],
)

unit_test(
    name = "serve_test",
    deps = [
        ":formats",
        "//reports/testing:fixtures",
    ],
)
