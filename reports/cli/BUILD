load("//tools:defs.bzl", "PORTABLE_LINKOPTS", "unit_test")

cc_library(
    name = "commands",
    srcs = [
        "env_command.cc",
        "output.cc",
        "report_command.cc",
        "run_command.cc",
        "snapshot_command.cc",
        "source.cc",
        "trim_command.cc",
    ],
    hdrs = [
        "commands.h",
        "output.h",
        "source.h",
    ],
    deps = [
        "//base:parse",
        "//reports/analysis",
        "//reports/launch",
        "//reports/process",
        "//reports/render",
        "//reports/snapshot",
        "//reports/snapshot:model",
        "//reports/symbols",
        "//reports/util",
    ],
)

cc_binary(
    name = "heldmem",
    srcs = ["main.cc"],
    # Parsing a command line needs no speed, and CLI11 compiles sooner this way.
    copts = ["-O1"],
    linkopts = PORTABLE_LINKOPTS,
    visibility = ["//visibility:public"],
    deps = [
        ":commands",
        "//base:parse",
        "//reports/launch",
        "//reports/util",
        "//schema:constants",
        "@toolchain//:cli11",
    ],
)

unit_test(
    name = "output_test",
    deps = [
        ":commands",
        "//reports/testing:fixtures",
    ],
)
