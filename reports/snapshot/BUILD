load("//tools:defs.bzl", "unit_test", "unity_library")

package(default_visibility = ["//reports:users"])

cc_library(
    name = "model",
    hdrs = [
        "figures.h",
        "snapshot.h",
        "view.h",
    ],
    deps = [
        "//schema:constants",
        "//schema:figures",
    ],
)

unity_library(
    name = "snapshot",
    exclude = ["fixtures.*"],
    deps = [
        ":model",
        "//base:parse",
        "//schema:constants",
        "//schema:snapshot_upb",
        "//util",
        "@toolchain//:upb",
        "@toolchain//:zlib",
    ],
)

cc_library(
    name = "fixtures",
    testonly = True,
    srcs = ["fixtures.cc"],
    hdrs = ["fixtures.h"],
    deps = [
        ":model",
        "//schema:constants",
        "//util",
    ],
)

unit_test(
    name = "snapshot_test",
    deps = [
        ":fixtures",
        ":snapshot",
        "//reports/render:snapshot_fuzzer",
        "//util:test_support",
    ],
)
