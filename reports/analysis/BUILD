load("//tools:defs.bzl", "unit_test", "unity_library")

unity_library(
    name = "analysis",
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
        "//reports/snapshot:model",
        "//reports/symbols:names",
        "//schema:constants",
        "//third_party:fmt",
        "//util",
    ],
)

unit_test(
    name = "analysis_test",
    srcs = [],
    deps = [":tests"],
)

unity_library(
    name = "tests",
    testonly = True,
    srcs = glob(["*_test.cc"]),
    deps = [
        ":analysis",
        "//reports/snapshot",
        "//reports/snapshot:fixtures",
        "//third_party:fmt",
        "//util",
        "@toolchain//:gtest_main",
    ],
    alwayslink = True,
)
