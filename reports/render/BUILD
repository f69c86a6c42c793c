load("//tools:defs.bzl", "unit_test")

cc_library(
    name = "render",
    srcs = [
        "collapsed.cc",
        "figures.cc",
        "figures.h",
        "json.cc",
        "json_memory.cc",
        "json_memory.h",
        "json_values.h",
        "sentences.cc",
        "sentences.h",
        "text_report.cc",
        "trim.cc",
    ],
    hdrs = [
        "collapsed.h",
        "json.h",
        "sink.h",
        "text_report.h",
        "trim.h",
    ],
    visibility = ["//reports:__subpackages__"],
    deps = [
        "//reports/analysis",
        "//reports/util",
        "@toolchain//:fmt",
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
