load("//tools:defs.bzl", "in_process_library")

package(default_visibility = [
    "//allocator:__subpackages__",
    "//unwind:__subpackages__",
])

in_process_library(
    name = "python",
    srcs = [
        "interpreter.cc",
        "layout.cc",
        "line_table.cc",
        "python_stack.cc",
    ],
    hdrs = [
        "interpreter.h",
        "layout.h",
        "line_table.h",
        "python_stack.h",
    ],
    deps = [
        "//base",
        "//unwind",
        "@toolchain//:xxhash",
    ],
)
