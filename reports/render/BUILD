load("//tools:defs.bzl", "unit_test", "unity_library")

unity_library(
    name = "render",
    visibility = ["//reports:users"],
    deps = [
        "//reports/analysis",
        "//reports/findings",
        "//third_party:fmt",
        "//util",
        "@toolchain//:json",
    ],
)

cc_library(
    name = "snapshot_fuzzer",
    testonly = True,
    srcs = ["snapshot_fuzzer.cc"],
    visibility = [
        "//reports/snapshot:__pkg__",
        "//tools/fuzzing:__pkg__",
    ],
    deps = [
        ":render",
        "//reports/findings",
        "//reports/snapshot",
        "//reports/symbols:names",
        "//util",
    ],
    alwayslink = True,
)

unit_test(
    name = "render_test",
    deps = [
        ":render",
        "//reports/snapshot:fixtures",
        "//util",
        "@toolchain//:json",
    ],
)
