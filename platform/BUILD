load("//tools:defs.bzl", "in_process_library")
load(":defs.bzl", "by_cpu")

package(default_visibility = [
    "//allocator:__subpackages__",
    "//base:__subpackages__",
    "//platform:__subpackages__",
    "//unwind:__subpackages__",
])

# The libcs' folders define what libc.h declares, and so come above it.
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
        "//process/launch:__pkg__",
    ],
    deps = by_cpu("cpu"),
)

cc_library(
    name = "platform",
    deps = [
        ":portable",
        "//platform/glibc",
        "//platform/musl",
    ],
)

cc_library(
    name = "stack_shapes",
    testonly = True,
    srcs = ["stack_shapes.cc"],
    hdrs = ["stack_shapes.h"],
    # The shapes must be the same in every configuration.
    copts = [
        "-O2",
        "-fno-sanitize=all",
        "-fomit-frame-pointer",
    ],
    deps = by_cpu("stack_shapes"),
)

cc_library(
    name = "borrowed_thread",
    hdrs = ["borrowed_thread.h"],
    visibility = ["//process:__subpackages__"],
    deps = [":portable"] + ["//platform/x86_64:borrowed_thread"],
)

platform(
    name = "linux_aarch64",
    constraint_values = [
        "@platforms//cpu:aarch64",
        "@platforms//os:linux",
    ],
    visibility = ["//visibility:public"],
)

toolchain(
    name = "aarch64_toolchain",
    target_compatible_with = ["@platforms//cpu:aarch64"],
    toolchain = "@aarch64//:cc",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)
