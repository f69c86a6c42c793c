load("//tools:defs.bzl", "unit_test", "unity_library")

package(default_visibility = ["//cli:__subpackages__", "//process:__subpackages__", "//reports:__subpackages__"])

cc_library(
    name = "model",
    hdrs = [
        "memory.h",
        "snapshot.h",
        "view.h",
    ],
)

unity_library(
    name = "snapshot",
    srcs = [
        "checks.h",
        "encoder.cc",
        "folder.cc",
        "generated_runs.cc",
        "generated_runs.h",
        "gzip.cc",
        "id_index.h",
        "memory_encoder.cc",
        "memory_encoder.h",
        "memory_reader.cc",
        "memory_reader.h",
        "merger.cc",
        "reader.cc",
        "upb_support.h",
    ],
    hdrs = [
        "encoder.h",
        "folder.h",
        "gzip.h",
        "merger.h",
        "reader.h",
    ],
    deps = [
        ":model",
        "//base:parse",
        "//reports/util",
        "//schema:constants",
        "//schema:snapshot_upb",
        "@toolchain//:upb",
        "@toolchain//:zlib",
    ],
)

cc_library(
    name = "reader_fuzzer",
    testonly = True,
    srcs = ["reader_fuzzer.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":snapshot",
        "//reports/analysis",
        "//reports/render",
        "//reports/symbols:names",
        "//reports/util",
    ],
    alwayslink = True,
)

unit_test(
    name = "snapshot_test",
    deps = [
        ":reader_fuzzer",
        ":snapshot",
        "//reports/testing:fixtures",
    ],
)
