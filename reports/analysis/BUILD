load("//tools:defs.bzl", "unit_test")

cc_library(
    name = "analysis",
    srcs = [
        "allocator_state.cc",
        "findings.cc",
        "frame_role.cc",
        "hints.cc",
        "interval.cc",
        "jvm_memory.cc",
        "jvm_purpose.cc",
        "method.cc",
        "profile.cc",
        "report.cc",
        "site_labeller.cc",
        "site_labeller.h",
        "sites.cc",
        "unknown_callers.cc",
        "words.h",
    ],
    hdrs = [
        "allocator_state.h",
        "findings.h",
        "frame_role.h",
        "hints.h",
        "interval.h",
        "jvm_memory.h",
        "jvm_purpose.h",
        "method.h",
        "profile.h",
        "report.h",
        "sites.h",
        "unknown_callers.h",
    ],
    visibility = ["//reports:__subpackages__"],
    deps = [
        "//reports/snapshot:model",
        "//reports/symbols:names",
        "//reports/util",
        "//schema:constants",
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
