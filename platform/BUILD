load("//tools:defs.bzl", "in_process_library")
load(":defs.bzl", "CPU", "LIBC")

package(default_visibility = [
    "//allocator:__subpackages__",
    "//base:__subpackages__",
    "//platform:__subpackages__",
    "//unwind:__subpackages__",
])

# The libc's folder defines what libc.h declares, and so comes above it.
in_process_library(
    name = "portable",
    srcs = ["bare_thread.cc"],
    hdrs = [
        "address_range.h",
        "bare_thread.h",
        "cpu.h",
        "libc.h",
        "page.h",
        "syscall.h",
    ],
    visibility = [
        ":__subpackages__",
        "//base:__pkg__",
    ],
    deps = ["//platform/" + CPU],
)

cc_library(
    name = "platform",
    deps = [
        ":portable",
        "//platform/" + LIBC,
    ],
)

cc_library(
    name = "stack_shapes",
    testonly = True,
    deps = ["//platform/{}:stack_shapes".format(CPU)],
)

cc_library(
    name = "borrowed_thread",
    hdrs = ["borrowed_thread.h"],
    visibility = ["//process:__subpackages__"],
    deps = [
        ":portable",
        "//platform/{}:borrowed_thread".format(CPU),
    ],
)
