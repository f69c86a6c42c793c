load("//tools:defs.bzl", "unit_test")

cc_library(
    name = "analysis",
    srcs = [
        "frame_role.cc",
        "frame_role.h",
        "interval.cc",
        "profile.cc",
        "report.cc",
        "sites.cc",
    ],
    hdrs = [
        "interval.h",
        "profile.h",
        "report.h",
        "sites.h",
    ],
    visibility = ["//reports:__subpackages__"],
    deps = [
        "//reports/snapshot:model",
        "//reports/symbols:names",
        "//reports/util",
    ],
)

unit_test(
    name = "analysis_test",
    deps = [
        ":analysis",
        "//reports/testing:fixtures",
    ],
)
