load("//platform:defs.bzl", "for_cpu")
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

# Apart from bin/heldmem, which is static: FTXUI is a shared library.
cc_binary(
    name = "heldmem-top",
    srcs = [
        "main.cc",
        "screen.cc",
        "screen.h",
    ],
    copts = ["-O1"],
    linkopts = ["-specs=builtin.specs"],
    deps = [
        ":model",
        "//cli/common",
        "//reports/render",
        "//third_party:own_glibc",
        "@toolchain//:ftxui",
    ],
)

# Stripped, since libstdc++ alone has 21 MB of debug information.
[
    genrule(
        name = "strip_" + name,
        srcs = for_cpu(
            [x86_64],
            [aarch64],
        ),
        outs = ["private/" + name],
        cmd = "$(OBJCOPY) --strip-unneeded $< $@",
        toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
        visibility = ["//:__pkg__"],
    )
    for name, (x86_64, aarch64) in TOP_FILES.items()
]

unit_test(
    name = "top_test",
    deps = [":model"],
)
