load("//tests:defs.bzl", "test_library", "test_program")

package(
    default_testonly = True,
    default_visibility = [
        "//tests:__subpackages__",
    ],
)

cc_library(
    name = "header",
    hdrs = [
        "program.h",
        "seccomp.h",
    ],
)

[
    test_program(
        name = source.split(".")[0],
        srcs = [source],
        deps = [":header"],
    )
    for source in [
        "forms.cc",
        "growth.c",
        "holder.c",
        "idler.c",
        "loader.c",
        "memory.c",
        "mimalloc_user.c",
        "names.c",
        "operators.cc",
        "resources.c",
        "sites.c",
        "stacks.c",
        "turmoil.cc",
    ]
]

test_program(
    name = "own_operators",
    srcs = ["operators.cc"],
    copts = ["-DOWN"],
    deps = [":header"],
)

test_program(
    name = "jemalloc_user",
    srcs = [
        "jemalloc_user.c",
        "program.h",
        "@toolchain//:lib/libjemalloc.so.2",
    ],
    linkopts = ["-Wl,--allow-shlib-undefined"],
)

test_program(
    name = "mimalloc_linker",
    srcs = [
        "mimalloc_user.c",
        "program.h",
        "@toolchain//:lib/libmimalloc.so.3",
    ],
    copts = ["-DLINKED"],
    linkopts = ["-Wl,--allow-shlib-undefined"],
)

test_library(
    name = "libtoy.so",
    srcs = ["toy_allocator.c"],
)

test_library(
    name = "liballocating.so",
    srcs = [
        "allocating_plugin.c",
        "program.h",
    ],
)

[
    test_library(
        name = "lib{}.so".format(name),
        srcs = [
            "plugin.c",
            "program.h",
        ],
        copts = [
            "-DNAME=" + name,
            "-DFRAME={}".format(frame),
            "-fno-toplevel-reorder",
        ],
        linkopts = linkopts,
    )
    for name, frame, linkopts in [
        ("alpha", 256, []),
        ("omega", 512, []),
        (
            "naked",
            256,
            ["-s"],
        ),
    ]
]

filegroup(
    name = "programs",
    srcs = [
        "forms",
        "growth",
        "holder",
        "idler",
        "jemalloc_user",
        "liballocating.so",
        "libalpha.so",
        "libnaked.so",
        "libomega.so",
        "libtoy.so",
        "loader",
        "memory",
        "mimalloc_linker",
        "mimalloc_user",
        "names",
        "operators",
        "own_operators",
        "resources",
        "sites",
        "stacks",
        "turmoil",
    ],
)

filegroup(
    name = "header_files",
    srcs = glob(["*.h"]),
)

filegroup(
    name = "sources",
    srcs = glob([
        "*.c",
        "*.cc",
        "*.h",
    ]),
)
