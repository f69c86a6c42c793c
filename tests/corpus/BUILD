# Small programs whose right verdict is known, and how often heldmem gives it.

load("//tests:defs.bzl", "program_test", "test_program")

package(default_testonly = True)

cc_library(
    name = "scene",
    srcs = ["scene.c"],
    hdrs = ["scene.h"],
    copts = [
        "-D_GNU_SOURCE",
        "-U_FORTIFY_SOURCE",
        "-fno-builtin",
    ],
    deps = ["//tests/programs:header"],
)

# Each group of scenes, and what it links.
_GROUPS = {
    "allocators.c": [],
    "container.c": [],
    "heap.c": [],
    "libraries.c": ["@toolchain//:zlib"],
    "mappings.c": [],
    "objects.cc": [],
    "retention.c": [],
    "shared_memory.c": [],
    "threads.c": [],
}

[
    test_program(
        name = "scenes/" + source.split(".")[0],
        srcs = [source],
        copts = ["-Wno-missing-field-initializers"],
        linkopts = ["-lrt"],
        deps = [":scene"] + libraries,
    )
    for source, libraries in _GROUPS.items()
]

filegroup(
    name = "corpus",
    srcs = ["corpus.py"] + ["scenes/" + source.split(".")[0] for source in _GROUPS],
)

program_test(
    name = "corpus_test",
    data = [":corpus"],
    tags = ["local"],
)

program_test(
    name = "advice_test",
    data = [":corpus"],
)

sh_binary(
    name = "table",
    srcs = ["table.sh"],
    data = [
        "table.py",
        ":corpus",
        "//:tree",
        "//tests:harness",
        "@python",
    ],
)
