load("//tools:defs.bzl", "unit_test")

cc_library(
    name = "analysis",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//reports:__subpackages__"],
    deps = [
        "//reports/snapshot:model",
        "//reports/symbols:names",
        "//reports/util",
        "//schema:constants",
        "@toolchain//:fmt",
    ],
)

unit_test(
    name = "analysis_test",
    srcs = [
        "analysis_test.cc",
        "managed_stacks_test.cc",
    ],
    deps = [
        ":analysis",
        "//reports/testing:fixtures",
        "//reports/util",
        "@toolchain//:fmt",
    ],
)
