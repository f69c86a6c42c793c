load("//tools:defs.bzl", "PORTABLE_LINKOPTS", "unit_test", "unity_library")

unity_library(
    name = "command",
    srcs = [
        "command.cc",
        "many_sources.cc",
        "output.cc",
        "source.cc",
    ],
    hdrs = [
        "command.h",
        "many_sources.h",
        "output.h",
        "source.h",
    ],
    visibility = [
        "//cli:__subpackages__",
        "//process:__subpackages__",
        "//reports:__subpackages__",
    ],
    deps = [
        "//base:parse",
        "//process",
        "//process/launch",
        "//reports/analysis",
        "//reports/findings",
        "//reports/render",
        "//reports/snapshot",
        "//reports/snapshot:model",
        "//reports/symbols",
        "//reports/util",
    ],
)

unity_library(
    name = "commands",
    srcs = ["commands.cc"] + glob(["*_command.cc"]),
    hdrs = ["commands.h"],
    visibility = ["//packaging:__pkg__"],
    deps = [
        ":command",
        "//base:parse",
        "//cli/compare:command",
        "//cli/serve:command",
        "//cli/top:command",
        "//process",
        "//process/launch",
        "//reports/analysis",
        "//reports/findings",
        "//reports/html",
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
        "//reports/util",
        "//schema:constants",
        "@toolchain//:cli11",
    ],
)

unit_test(
    name = "output_test",
    deps = [
        ":command",
        "//reports/testing:fixtures",
    ],
)
