load("//tools:defs.bzl", "in_process_library")

package(default_visibility = [
    "//allocator:__subpackages__",
    "//base:__subpackages__",
    "//platform:__subpackages__",
    "//unwind:__subpackages__",
])

in_process_library(
    name = "loader",
    srcs = [
        "control_block.cc",
        "elf_image.cc",
        "find_object.cc",
        "launch.cc",
        "loaded_object.cc",
        "relink.cc",
    ],
    hdrs = [
        "control_block.h",
        "elf_image.h",
        "find_object.h",
        "launch.h",
        "loaded_object.h",
        "relink.h",
    ],
    deps = [
        "//platform",
        "@toolchain//:xxhash",
    ],
)
