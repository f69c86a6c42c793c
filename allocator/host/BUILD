load("//tools:defs.bzl", "in_process_library", "unit_test")

package(default_visibility = ["//allocator:__subpackages__"])

in_process_library(
    name = "settings",
    srcs = ["settings.cc"],
    hdrs = ["settings.h"],
    deps = [
        "//base",
        "//base:parse",
    ],
)

in_process_library(
    name = "host",
    srcs = [
        "host.cc",
        "placement.cc",
        "sandbox.cc",
    ],
    hdrs = [
        "bootstrap.h",
        "host.h",
        "placement.h",
        "sandbox.h",
    ],
    deps = [
        ":settings",
        "//base",
        "//platform/loader",
        "//schema:request_mark",
    ],
)

in_process_library(
    name = "started_for_tests",
    testonly = True,
    srcs = ["started_for_tests.cc"],
    deps = [":host"],
    alwayslink = True,
)

unit_test(
    name = "settings_test",
    deps = [":settings"],
)
