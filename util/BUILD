load("//tools:defs.bzl", "unit_test")

package(default_visibility = [
    "//cli:__subpackages__",
    "//packaging:__pkg__",
    "//process:__subpackages__",
    "//reports:__subpackages__",
])

cc_library(
    name = "util",
    srcs = [
        "file.cc",
        "text.cc",
    ],
    hdrs = glob(
        ["*.h"],
        exclude = ["test_support.h"],
    ),
)

cc_library(
    name = "test_support",
    testonly = True,
    srcs = ["test_support.cc"],
    hdrs = ["test_support.h"],
    deps = [":util"],
)

unit_test(
    name = "text_test",
    deps = [":util"],
)
