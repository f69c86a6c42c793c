load("//tools:defs.bzl", "unit_test", "unity_library")
load(":files.bzl", "TOP_FILES")

unity_library(
    name = "model",
    exclude = [
        "main.cc",
        "screen.*",
    ],
    deps = [
        "//cli/common",
        "//process",
        "//reports/analysis",
        "//reports/findings",
        "//util",
    ],
)

# Apart from bin/heldmem, which needs nothing but glibc: FTXUI is a shared library.
cc_binary(
    name = "heldmem-top",
    srcs = [
        "main.cc",
        "screen.cc",
        "screen.h",
    ],
    copts = ["-O1"],
    linkopts = [
        "-specs=builtin.specs",
        # Unlike a RUNPATH, this comes before LD_LIBRARY_PATH.
        "-Wl,--disable-new-dtags,-rpath,$$ORIGIN",
    ],
    deps = [
        ":model",
        "//cli/common",
        "//reports/render",
        "@toolchain//:ftxui",
    ],
)

# Stripped, since libstdc++ alone has 21 MB of debug information.
[
    genrule(
        name = "strip_" + name,
        srcs = [":" + name if name == "heldmem-top" else "@toolchain//:lib/" + name],
        outs = ["private/" + name],
        cmd = "$(location @toolchain//:bin/x86_64-conda-linux-gnu-objcopy) --strip-unneeded $< $@",
        tools = ["@toolchain//:bin/x86_64-conda-linux-gnu-objcopy"],
        visibility = ["//:__pkg__"],
    )
    for name in TOP_FILES
]

unit_test(
    name = "top_test",
    deps = [":model"],
)
