load("//tools:defs.bzl", "unit_test", "unity_library")

unity_library(
    name = "compare",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//cli:__pkg__"],
    deps = [
        "//base:parse",
        "//cli/common",
        "//process",
        "//process/launch",
        "//reports/analysis",
        "//reports/findings",
        "//reports/html:page",
        "//reports/render",
        "//reports/snapshot",
        "//reports/snapshot:model",
        "//reports/symbols",
        "//schema:constants",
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
