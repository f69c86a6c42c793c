load("//tools:defs.bzl", "in_process_library", "unit_test")

package(default_visibility = [
    "//allocator:__subpackages__",
    "//unwind:__subpackages__",
])

in_process_library(
    name = "elf",
    srcs = [
        "elf_image.cc",
        "elf_symbols.cc",
        "find_object.cc",
        "launch.cc",
        "loaded_object.cc",
        "relink.cc",
    ],
    hdrs = [
        "elf_image.h",
        "elf_symbols.h",
        "find_object.h",
        "launch.h",
        "loaded_object.h",
        "relink.h",
    ],
    deps = [
        "//base",
        "@toolchain//:xxhash",
    ],
)

# libunwind must not allocate from the heap that is being measured.
genrule(
    name = "libunwind_without_malloc",
    srcs = ["@toolchain//:lib/libunwind-x86_64.a"],
    outs = ["libunwind-x86_64.a"],
    cmd = "$(location @toolchain//:bin/x86_64-conda-linux-gnu-objcopy) --redefine-sym calloc=heldmem_libunwind_calloc $< $@",
    tools = ["@toolchain//:bin/x86_64-conda-linux-gnu-objcopy"],
    visibility = ["//visibility:private"],
)

cc_library(
    name = "libunwind",
    srcs = ["libunwind-x86_64.a"],
    linkopts = [
        "-Wl,--wrap=_Ux86_64_init",
        "-Wl,--wrap=_UIx86_64__mempool_alloc",
        "-Wl,--wrap=_UIx86_64__mempool_free",
    ],
    visibility = ["//visibility:private"],
    deps = ["@toolchain//:libunwind_common"],
)

in_process_library(
    name = "unwind",
    srcs = [
        "code_map.cc",
        "dwarf_rules.cc",
        "dwarf_rules.h",
        "frame_names.cc",
        "libunwind_runtime.cc",
        "libunwind_runtime.h",
        "perf_map.cc",
        "place_hash.cc",
        "stack_reader.cc",
        "stack_reader.h",
        "stack_walker.cc",
        "step_cache.cc",
    ],
    hdrs = [
        "code_map.h",
        "frame_names.h",
        "frame_rule.h",
        "perf_map.h",
        "place_hash.h",
        "stack_walker.h",
        "step_cache.h",
    ],
    deps = [
        ":elf",
        ":libunwind",
        "//base",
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
)

unit_test(
    name = "stack_walker_test",
    linkopts = ["-ldl"],
    tags = ["concurrent"],
    deps = [
        ":stack_shapes",
        ":unwind",
        "//base:test_support",
    ],
)

unit_test(
    name = "place_hash_test",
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
