load("//tools:defs.bzl", "in_process_library", "unit_test")

package(default_visibility = [
    "//allocator:__subpackages__",
    "//unwind:__subpackages__",
])

in_process_library(
    name = "elf",
    srcs = ["elf_symbols.cc"],
    hdrs = ["elf_symbols.h"],
    deps = [
        "//base",
        "//platform/loader",
    ],
)

in_process_library(
    name = "code_site",
    srcs = [
        "call_frames.cc",
        "code_site.cc",
        "way_out.cc",
    ],
    hdrs = [
        "call_frames.h",
        "code_site.h",
        "step.h",
        "way_out.h",
    ],
    deps = ["//platform/loader"],
)

in_process_library(
    name = "unwind",
    srcs = [
        "call_path_hash.cc",
        "code_map.cc",
        "frame_names.cc",
        "perf_map.cc",
        "runtime_frames.cc",
        "stack_reader.cc",
        "stack_reader.h",
        "stack_walker.cc",
        "step_cache.cc",
    ],
    hdrs = [
        "call_path_hash.h",
        "code_map.h",
        "frame_names.h",
        "guarded_reader.h",
        "perf_map.h",
        "runtime.h",
        "runtime_frames.h",
        "stack_walker.h",
        "step_cache.h",
    ],
    deps = [
        ":code_site",
        ":elf",
        "//base",
        "@toolchain//:xxhash",
    ],
)

cc_library(
    name = "buffer_source",
    testonly = True,
    hdrs = ["buffer_source.h"],
    deps = [":elf"],
)

unit_test(
    name = "elf_test",
    linkopts = ["-ldl"],
    deps = [
        ":buffer_source",
        ":elf",
    ],
)

cc_library(
    name = "elf_fuzzer",
    testonly = True,
    srcs = ["elf_fuzzer.cc"],
    visibility = ["//tools/fuzzing:__pkg__"],
    deps = [
        ":buffer_source",
        ":elf",
    ],
    alwayslink = True,
)

unit_test(
    name = "stack_walker_test",
    linkopts = ["-ldl"],
    tags = ["concurrent"],
    deps = [
        ":unwind",
        "//base:test_support",
        "//platform:stack_shapes",
    ],
)

unit_test(
    name = "code_site_test",
    linkopts = ["-ldl"],
    deps = [":code_site"],
)

cc_library(
    name = "code_site_fuzzer",
    testonly = True,
    srcs = ["code_site_fuzzer.cc"],
    visibility = ["//tools/fuzzing:__pkg__"],
    deps = [":code_site"],
    alwayslink = True,
)

unit_test(
    name = "call_path_hash_test",
    deps = [":unwind"],
)

unit_test(
    name = "generated_names_test",
    deps = [
        ":unwind",
        "//base:memory_file",
        "//unwind/java",
    ],
)

cc_library(
    name = "perf_map_fuzzer",
    testonly = True,
    srcs = ["perf_map_fuzzer.cc"],
    visibility = ["//tools/fuzzing:__pkg__"],
    deps = [
        ":unwind",
        "//base:memory_file",
    ],
    alwayslink = True,
)
