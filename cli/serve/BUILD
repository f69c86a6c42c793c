load("//tools:defs.bzl", "unit_test", "unity_library")

cc_library(
    name = "http",
    srcs = [
        "address.cc",
        "http.cc",
    ],
    hdrs = ["http.h"],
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
    exclude = [
        "address.cc",
        "http.*",
    ],
    visibility = ["//cli:__pkg__"],
    deps = [
        ":http",
        "//base:parse",
        "//cli/common",
        "//process",
        "//reports/analysis",
        "//reports/findings",
        "//reports/render",
        "//reports/snapshot",
        "//reports/symbols",
        "//third_party:fmt",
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
