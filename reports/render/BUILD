load("//tools:defs.bzl", "unit_test", "unity_library")

unity_library(
    name = "render",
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
        "//reports/findings",
        "//third_party:fmt",
        "//util",
        "@toolchain//:json",
    ],
)

unit_test(
    name = "render_test",
    deps = [
        ":render",
        "//reports/testing:fixtures",
        "//util",
        "@toolchain//:json",
    ],
)
