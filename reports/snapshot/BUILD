load("//tools:defs.bzl", "unit_test", "unity_library")

package(default_visibility = [
    "//cli:__subpackages__",
    "//reports:__subpackages__",
])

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
    srcs = [
        "checks.h",
        "encoder.cc",
        "figures_upb.cc",
        "figures_upb.h",
        "folder.cc",
        "generated_runs.cc",
        "generated_runs.h",
        "gzip.cc",
        "id_index.h",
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
