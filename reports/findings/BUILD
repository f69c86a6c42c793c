load("//tools:defs.bzl", "unit_test", "unity_library")

unity_library(
    name = "findings",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = [
        "//cli:__subpackages__",
        "//reports:__subpackages__",
    ],
    deps = [
        "//reports/analysis",
        "//reports/snapshot:model",
        "//third_party:fmt",
        "//util",
    ],
)

unit_test(
    name = "findings_test",
    srcs = [],
    deps = [":tests"],
)

unity_library(
    name = "tests",
    testonly = True,
    srcs = glob(["*_test.cc"]),
    deps = [
        ":findings",
        "//reports/snapshot",
        "//reports/snapshot:fixtures",
        "//third_party:fmt",
        "//util",
        "@toolchain//:gtest_main",
    ],
    alwayslink = True,
)
