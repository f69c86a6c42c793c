load("//tools:defs.bzl", "unit_test")

cc_library(
    name = "util",
    srcs = [
        "file.cc",
        "text.cc",
    ],
    hdrs = [
        "clock.h",
        "error.h",
        "file.h",
        "numbers.h",
        "text.h",
    ],
    visibility = [
        "//cli:__subpackages__",
        "//process:__subpackages__",
        "//reports:__subpackages__",
    ],
)

unit_test(
    name = "text_test",
    deps = [":util"],
)
