load("//tools:defs.bzl", "unity_library", "unity_test")

unity_library(
    name = "analysis",
    visibility = ["//reports:users"],
    deps = [
        "//reports/snapshot:model",
        "//reports/symbols:names",
        "//schema:constants",
        "//schema:limit",
        "//third_party:fmt",
        "//util",
    ],
)

unity_test(
    name = "analysis_test",
    deps = [
        ":analysis",
        "//reports/snapshot",
        "//reports/snapshot:fixtures",
        "//third_party:fmt",
        "//util",
    ],
)
