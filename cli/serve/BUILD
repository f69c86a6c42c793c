load("//tools:defs.bzl", "unit_test", "unity_library")

cc_library(
    name = "http",
    srcs = [
        "address.cc",
        "http.cc",
    ],
    hdrs = [
        "address.h",
        "http.h",
    ],
    # A few requests a minute need no speed, and this compiles much sooner.
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    deps = [
        "//base:parse",
        "//util",
        "@toolchain//:httplib",
    ],
)

unity_library(
    name = "serve",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_test.cc",
            "address.cc",
            "http.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [
            "address.h",
            "http.h",
        ],
    ),
    visibility = ["//cli:__pkg__"],
    deps = [
        ":http",
        "//base:parse",
        "//cli/common",
        "//process",
        "//reports/analysis",
        "//reports/findings",
        "//reports/snapshot",
        "//reports/snapshot:model",
        "//util",
    ],
)

unit_test(
    name = "serve_test",
    deps = [
        ":http",
        ":serve",
        "//reports/snapshot:fixtures",
    ],
)
