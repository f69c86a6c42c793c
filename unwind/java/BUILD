load("//tools:defs.bzl", "in_process_library")

in_process_library(
    name = "java",
    srcs = [
        "call_trace.cc",
        "call_trace.h",
        "downcall.cc",
        "downcall.h",
        "jvm.cc",
        "method_name.cc",
        "method_namer.cc",
        "method_namer.h",
        "stack_query.cc",
        "stack_query.h",
        "vm_layout.cc",
        "vm_layout.h",
    ],
    hdrs = [
        "jvm.h",
        "method_name.h",
    ],
    visibility = [
        "//allocator:__subpackages__",
        "//unwind:__subpackages__",
    ],
    deps = [
        "//base",
        "//unwind",
        "@toolchain//:jni",
    ],
)
