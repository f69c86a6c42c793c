load("//tools:defs.bzl", "unit_test", "unity_library")

package(default_visibility = [
    "//cli:__subpackages__",
    "//process:__subpackages__",
])

unity_library(
    name = "process",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    linkopts = ["-pthread"],
    deps = [
        "//base:parse",
        "//schema:constants",
        "//schema:request_mark",
        "//util",
    ],
)

unit_test(
    name = "poller_test",
    deps = [":process"],
)

unit_test(
    name = "target_test",
    deps = [
        ":process",
        "//util:test_support",
    ],
)
