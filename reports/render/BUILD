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
        "//process:__subpackages__",
        "//reports:__subpackages__",
    ],
    deps = [
        "//reports/analysis",
        "//reports/findings",
        "//reports/util",
        "//third_party:fmt",
        "@toolchain//:json",
    ],
)

unit_test(
    name = "render_test",
    deps = [
        ":render",
        "//reports/testing:fixtures",
        "//reports/util",
        "@toolchain//:json",
    ],
)
