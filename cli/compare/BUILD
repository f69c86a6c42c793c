load("//tools:defs.bzl", "unit_test", "unity_library")

unity_library(
    name = "experiment",
    srcs = [
        "answer.cc",
        "confirm.cc",
        "deployment.cc",
        "environment.cc",
        "experiment.cc",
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
        "json.h",
        "table.h",
        "variants.h",
    ],
    visibility = [
        "//cli:__subpackages__",
        "//process:__subpackages__",
        "//reports:__subpackages__",
    ],
    deps = [
        "//base:parse",
        "//process/launch",
        "//reports/analysis",
        "//reports/findings",
        "//reports/render",
        "//reports/snapshot:model",
        "//reports/util",
    ],
)

unity_library(
    name = "measuring",
    srcs = [
        "harvest.cc",
        "harvest.h",
        "job.cc",
        "job.h",
        "memory_watch.cc",
        "output_log.cc",
        "output_log.h",
        "process_tree.cc",
        "production.cc",
        "progress.cc",
        "progress.h",
        "readings.cc",
        "readings.h",
        "runner.cc",
        "trial.cc",
        "trial.h",
    ],
    hdrs = [
        "memory_watch.h",
        "process_tree.h",
        "production.h",
        "runner.h",
        "workload.h",
    ],
    deps = [
        ":experiment",
        "//cli:command",
        "//process",
        "//process/launch",
        "//reports/analysis",
        "//reports/findings",
        "//reports/snapshot",
        "//reports/symbols",
        "//reports/util",
        "//schema:constants",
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
        "//cli:command",
        "//process/launch",
        "//reports/html",
        "//reports/util",
        "//schema:constants",
    ],
)

unit_test(
    name = "compare_test",
    deps = [
        ":experiment",
        ":measuring",
        "//reports/testing:fixtures",
    ],
)
