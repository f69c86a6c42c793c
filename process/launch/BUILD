load("//tools:defs.bzl", "unit_test", "unity_library")

unity_library(
    name = "launch",
    srcs = [
        "child.cc",
        "missing_library.cc",
        "missing_library.h",
        "obstacle.cc",
        "path_search.cc",
        "path_search.h",
        "preload.cc",
        "run_folder.cc",
    ],
    hdrs = [
        "child.h",
        "obstacle.h",
        "preload.h",
        "run_folder.h",
    ],
    visibility = [
        "//cli:__subpackages__",
        "//process:__subpackages__",
        "//reports:__subpackages__",
    ],
    deps = [
        "//reports/snapshot",
        "//reports/snapshot:model",
        "//reports/symbols",
        "//reports/util",
        "//schema:constants",
    ],
)

unit_test(
    name = "launch_test",
    deps = [
        ":launch",
        "//reports/snapshot",
        "//reports/testing:fixtures",
        "//reports/util",
    ],
)
