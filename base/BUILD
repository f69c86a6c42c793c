load("//tools:defs.bzl", "in_process_library", "unit_test")

in_process_library(
    name = "parse",
    srcs = ["parse.cc"],
    hdrs = ["parse.h"],
    visibility = ["//visibility:public"],
)

in_process_library(
    name = "base",
    srcs = [
        "check.cc",
        "clock.cc",
        "file.cc",
        "fork.cc",
        "hash_index.cc",
        "kernel_copy.cc",
        "lock.cc",
        "log.cc",
        "pages.cc",
        "range_set.cc",
        "text.cc",
    ],
    hdrs = [
        "check.h",
        "clock.h",
        "file.h",
        "fork.h",
        "futex.h",
        "hash_index.h",
        "kernel_copy.h",
        "lines.h",
        "lock.h",
        "log.h",
        "packed_table.h",
        "pages.h",
        "range_set.h",
        "side_stack.h",
        "signal_block.h",
        "sparse_array.h",
        "text.h",
    ],
    linkopts = ["-pthread"],
    visibility = [
        "//allocator:__subpackages__",
        "//unwind:__subpackages__",
    ],
    deps = ["//platform"],
)

in_process_library(
    name = "entries",
    hdrs = ["entries.h"],
    visibility = [
        "//allocator:__subpackages__",
        "//unwind:__subpackages__",
    ],
    deps = [":base"],
)

cc_library(
    name = "memory_file",
    testonly = True,
    hdrs = ["memory_file.h"],
    visibility = [
        "//allocator:__subpackages__",
        "//unwind:__subpackages__",
    ],
    deps = [":base"],
)

cc_library(
    name = "test_support",
    testonly = True,
    hdrs = ["test_support.h"],
    visibility = [
        "//allocator:__subpackages__",
        "//unwind:__subpackages__",
    ],
    deps = [
        ":base",
        "@toolchain//:gtest_main",
    ],
)

unit_test(
    name = "base_test",
    deps = [
        ":base",
        ":memory_file",
        ":parse",
        ":test_support",
    ],
)

unit_test(
    name = "lock_test",
    tags = ["concurrent"],
    deps = [
        ":base",
        ":test_support",
    ],
)

in_process_library(
    name = "seccomp",
    srcs = ["seccomp.cc"],
    hdrs = ["seccomp.h"],
    visibility = [
        "//allocator:__subpackages__",
        "//process:__subpackages__",
    ],
    deps = ["//platform:portable"],
)

unit_test(
    name = "seccomp_test",
    deps = [":seccomp"],
)
