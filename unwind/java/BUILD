load("//tools:defs.bzl", "in_process_library", "unit_test")

in_process_library(
    name = "class_origins",
    srcs = [
        "class_origins.cc",
        "jar.cc",
    ],
    hdrs = [
        "class_origins.h",
        "jar.h",
    ],
    visibility = [
        "//allocator:__subpackages__",
        "//unwind:__subpackages__",
    ],
    deps = [
        "//base",
        "//base:entries",
        "@toolchain//:zlib",
    ],
)

unit_test(
    name = "class_origins_test",
    deps = [":class_origins"],
)

cc_library(
    name = "jar_fuzzer",
    testonly = True,
    srcs = ["jar_fuzzer.cc"],
    visibility = ["//tools/fuzzing:__pkg__"],
    deps = [
        ":class_origins",
        "//base:memory_file",
    ],
    alwayslink = True,
)

in_process_library(
    name = "java",
    srcs = [
        "code_blob.cc",
        "code_blob.h",
        "java_method.cc",
        "java_method.h",
        "java_stack.cc",
        "java_stack.h",
        "jvm.cc",
        "method_name.cc",
        "vm_layout.cc",
        "vm_reader.h",
        "vm_waits.cc",
        "vm_waits.h",
    ],
    hdrs = [
        "jvm.h",
        "method_name.h",
        "vm_layout.h",
        "vm_tables.h",
    ],
    visibility = [
        "//allocator:__subpackages__",
        "//unwind:__subpackages__",
    ],
    deps = [
        ":class_origins",
        "//base",
        "//unwind",
        "@toolchain//:jni",
        "@toolchain//:xxhash",
    ],
)
