load("//tools:defs.bzl", "unit_test", "unity_library")

unity_library(
    name = "compare",
    visibility = ["//cli:__pkg__"],
    deps = [
        "//base:parse",
        "//cli/common",
        "//process",
        "//process/launch",
        "//reports/analysis",
        "//reports/findings",
        "//reports/html",
        "//reports/render",
        "//reports/snapshot",
        "//reports/symbols",
        "//schema:constants",
        "//third_party:fmt",
        "//util",
    ],
)

unit_test(
    name = "compare_test",
    deps = [
        ":compare",
        "//util:test_support",
    ],
)
