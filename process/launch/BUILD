load("//tools:defs.bzl", "unit_test", "unity_library")

package(default_visibility = ["//cli:__subpackages__"])

unity_library(
    name = "launch",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//platform:portable",
        "//process",
        "//schema:constants",
        "//util",
        "@toolchain//:elfutils",
    ],
)

unit_test(
    name = "launch_test",
    deps = [
        ":launch",
        "//util",
        "//util:test_support",
    ],
)
