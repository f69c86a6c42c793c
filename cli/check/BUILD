load("//tools:defs.bzl", "unit_test", "unity_library")

unity_library(
    name = "check",
    visibility = ["//cli:__pkg__"],
    deps = [
        "//base:parse",
        "//reports/analysis",
        "//reports/findings",
        "//reports/render",
        "//reports/snapshot",
        "//third_party:fmt",
        "//util",
        "@boost",
    ],
)

unit_test(
    name = "check_test",
    deps = [
        ":check",
        "//util",
    ],
)
