load("//tools:defs.bzl", "unit_test", "unity_library")

unity_library(
    name = "experiment",
    srcs = [
        "answer.cc",
        "confirm.cc",
        "deployment.cc",
        "environment.cc",
        "experiment.cc",
        "html.cc",
        "json.cc",
        "table.cc",
        "variants.cc",
    ],
    hdrs = [
        "answer.h",
        "confirm.h",
        "deployment.h",
        "environment.h",
        "experiment.h",
        "html.h",
        "json.h",
        "table.h",
        "variants.h",
    ],
    deps = [
        "//base:parse",
        "//process/launch",
        "//reports/analysis",
        "//reports/findings",
        "//reports/html:page",
        "//reports/render",
        "//reports/snapshot:model",
        "//util",
    ],
)

unity_library(
    name = "measuring",
    srcs = [
        "heap_figures.cc",
        "heap_figures.h",
        "memory_watch.cc",
        "output_log.cc",
        "output_log.h",
        "production.cc",
        "progress.cc",
        "progress.h",
        "runner.cc",
        "snapshots.cc",
        "snapshots.h",
        "trial.cc",
        "trial.h",
    ],
    hdrs = [
        "memory_watch.h",
        "production.h",
        "runner.h",
        "workload.h",
    ],
    deps = [
        ":experiment",
        "//cli/common",
        "//process",
        "//process/launch",
        "//reports/analysis",
        "//reports/findings",
        "//reports/snapshot",
        "//reports/symbols",
        "//schema:constants",
        "//util",
    ],
)

cc_library(
    name = "command",
    srcs = ["command.cc"],
    hdrs = ["command.h"],
    visibility = ["//cli:__pkg__"],
    deps = [
        ":experiment",
        ":measuring",
        "//base:parse",
        "//cli/common",
        "//process/launch",
        "//schema:constants",
        "//util",
    ],
)

unit_test(
    name = "compare_test",
    deps = [
        ":experiment",
        ":measuring",
        "//util:test_support",
    ],
)
