load("//tools:defs.bzl", "STATIC_LINKOPTS", "unit_test", "unity_library")

cc_library(
    name = "run_snapshots",
    srcs = ["run_snapshots.cc"],
    hdrs = ["run_snapshots.h"],
    deps = [
        "//process/launch",
        "//reports/snapshot",
        "//util",
    ],
)

unity_library(
    name = "commands",
    srcs = glob(["*_command.cc"]) + [
        "profiled_run.cc",
        "profiled_run.h",
    ],
    hdrs = ["commands.h"],
    visibility = ["//packaging:__pkg__"],
    deps = [
        ":run_snapshots",
        "//base:parse",
        "//cli/check",
        "//cli/common",
        "//cli/compare",
        "//cli/serve",
        "//process",
        "//process/attach",
        "//process/launch",
        "//reports/analysis",
        "//reports/findings",
        "//reports/html",
        "//reports/render",
        "//reports/snapshot",
        "//reports/symbols",
        "//schema:constants",
        "//third_party:fmt",
        "//util",
    ],
)

cc_binary(
    name = "heldmem",
    srcs = ["main.cc"],
    # Parsing a command line needs no speed, and CLI11 compiles sooner this way.
    copts = ["-O1"],
    linkopts = STATIC_LINKOPTS,
    visibility = ["//visibility:public"],
    deps = [
        ":commands",
        "//schema:constants",
        "//third_party:own_glibc",
        "//util",
        "@toolchain//:cli11",
    ],
)

unit_test(
    name = "run_snapshots_test",
    deps = [
        ":run_snapshots",
        "//reports/snapshot",
        "//reports/snapshot:fixtures",
        "//util:test_support",
    ],
)
