load("//platform:defs.bzl", "CPU")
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

_OBJCOPY = "@toolchain//:bin/{}-conda-linux-gnu-objcopy".format(CPU)

# libunwind must not allocate from the heap that is being measured, open a pipe or lock.
_LIBUNWIND_REPLACEMENTS = {
    "calloc": "heldmem_libunwind_calloc",
    "_U{}_init".format(CPU): "heldmem_libunwind_init",
    "_UI{}__mempool_alloc".format(CPU): "heldmem_libunwind_alloc",
    "_UI{}__mempool_free".format(CPU): "heldmem_libunwind_free",
}

genrule(
    name = "libunwind_with_our_runtime",
    srcs = ["@toolchain//:lib/libunwind-{}.a".format(CPU)],
    outs = ["libunwind_remote.a"],
    cmd = "$(location {}) {} $< $@".format(
        _OBJCOPY,
        " ".join([
            "--redefine-sym {0}={1} --weaken-symbol {1}".format(theirs, ours)
            for theirs, ours in _LIBUNWIND_REPLACEMENTS.items()
        ]),
    ),
    tools = [_OBJCOPY],
    visibility = ["//visibility:private"],
)

cc_library(
    name = "libunwind",
    srcs = ["libunwind_remote.a"],
    visibility = ["//visibility:private"],
    deps = ["@toolchain//:libunwind_common"],
)

in_process_library(
    name = "unwind",
    srcs = [
        "call_path_hash.cc",
        "code_map.cc",
        "dwarf_rules.cc",
        "dwarf_rules.h",
        "frame_names.cc",
        "libunwind_runtime.cc",
        "libunwind_runtime.h",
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
        "step.h",
        "step_cache.h",
    ],
    deps = [
        ":elf",
        ":libunwind",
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
