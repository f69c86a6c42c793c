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
        "//process:__subpackages__",
        "//reports:__subpackages__",
    ],
    deps = [
        "//reports/analysis",
        "//reports/snapshot:model",
        "//reports/util",
        "//third_party:fmt",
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
        "//reports/testing:fixtures",
        "//reports/util",
        "//third_party:fmt",
        "@toolchain//:gtest_main",
    ],
    alwayslink = True,
)
