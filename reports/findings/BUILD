load("//tools:defs.bzl", "unity_library", "unity_test")

unity_library(
    name = "findings",
    visibility = ["//reports:users"],
    deps = [
        "//reports/analysis",
        "//reports/snapshot",
        "//third_party:fmt",
        "//util",
    ],
)

unity_test(
    name = "findings_test",
    deps = [
        ":findings",
        "//reports/snapshot",
        "//reports/snapshot:fixtures",
        "//third_party:fmt",
        "//util",
    ],
)
