# Programs that a preloaded allocator must not break. Each exits with 0, or with 77 to skip.

load("//tests:defs.bzl", "test_library", "test_program")

package(default_testonly = True)

# -fno-builtin keeps every allocation call. The warnings are about deliberate misuse.
_COPTS = [
    "-O1",
    "-Wno-alloc-size-larger-than",
    "-Wno-deprecated-declarations",
    "-Wno-unused-parameter",
]

_EXTRA_SOURCES = {
    "cxx_replaced_in_library.cc": ["libown_new.so"],
    "cxx_replaced_in_program.cc": ["lib/own_new.cc"],
}

_SOURCES = glob([
    "*.c",
    "*.cc",
])

_LIBRARIES = {"lib{}.so".format(source[4:].split(".")[0]): source for source in glob(["lib/*"])}

[
    test_program(
        name = source.split(".")[0],
        srcs = [source] + glob(["*.h"]) + _EXTRA_SOURCES.get(source, []),
        copts = _COPTS,
    )
    for source in _SOURCES
]

[
    test_library(
        name = name,
        srcs = [source],
        copts = _COPTS,
    )
    for name, source in _LIBRARIES.items()
]

filegroup(
    name = "hazards",
    srcs = [source.split(".")[0] for source in _SOURCES] + _LIBRARIES.keys(),
    visibility = ["//tests:__subpackages__"],
)

filegroup(
    name = "sources",
    srcs = glob([
        "*.c",
        "*.cc",
        "*.h",
        "lib/*",
    ]),
    visibility = ["//tests:__subpackages__"],
)
