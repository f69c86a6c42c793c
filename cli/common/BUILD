load("//tools:defs.bzl", "unit_test", "unity_library")

package(default_visibility = [
    "//cli:__subpackages__",
    "//packaging:__pkg__",
])

unity_library(
    name = "common",
    deps = [
        "//base:parse",
        "//process",
        "//process/launch",
        "//reports/analysis",
        "//reports/findings",
        "//reports/render",
        "//reports/snapshot",
        "//reports/symbols",
        "//util",
    ],
)

unit_test(
    name = "output_test",
    deps = [
        ":common",
        "//util:test_support",
    ],
)
