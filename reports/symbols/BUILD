package(default_visibility = ["//reports:__subpackages__"])

cc_library(
    name = "names",
    srcs = [
        "cxx_name.cc",
        "demangle.cc",
    ],
    hdrs = [
        "cxx_name.h",
        "demangle.h",
    ],
    # The shared libstdc++ hides its streaming demangler. In this order the archive supplies
    # nothing else.
    linkopts = ["-Wl,--push-state,--as-needed,-lstdc++,--pop-state,-l:libsupc++.a"],
    deps = [
        "//reports/snapshot:model",
        "//reports/util",
    ],
)

cc_library(
    name = "symbols",
    srcs = [
        "debug_files.cc",
        "dwarf_index.cc",
        "dwarf_index.h",
        "elf_file.cc",
        "symbolize.cc",
    ],
    hdrs = [
        "debug_files.h",
        "elf_file.h",
        "range_index.h",
        "symbolize.h",
    ],
    deps = [
        ":names",
        "//reports/snapshot:model",
        "//reports/util",
        "@toolchain//:elfutils",
    ],
)
