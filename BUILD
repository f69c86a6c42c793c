load("//cli/top:files.bzl", "TOP_FILES")

# What gets installed, laid out as it will be. Tests and the demo run it from here.
_TREE = {
    "tree/bin/heldmem": "//cli:heldmem",
    "tree/include/heldmem.h": "//include:heldmem.h",
    "tree/lib/heldmem/libheldmem-attach.so": "//allocator:libheldmem-attach.so",
    "tree/lib/heldmem/libjemalloc.so.2": "//third_party:libjemalloc",
    "tree/lib/heldmem/libmimalloc.so.3": "//third_party:libmimalloc",
    "tree/lib/libheldmem.so": "//allocator:libheldmem.so",
    "tree/share/bash-completion/completions/heldmem": "//packaging:heldmem.bash",
    "tree/share/doc/heldmem/LICENSE": "LICENSE",
    "tree/share/doc/heldmem/THIRD-PARTY": "//packaging:THIRD-PARTY",
    "tree/share/fish/vendor_completions.d/heldmem.fish": "//packaging:heldmem.fish",
    "tree/share/man/man1/heldmem.1": "//packaging:heldmem.man",
    "tree/share/zsh/site-functions/_heldmem": "//packaging:heldmem.zsh",
} | {"tree/lib/heldmem/top/" + name: "//cli/top:private/" + name for name in TOP_FILES}

# One action, so that Bazel's copies of the files lie side by side.
genrule(
    name = "tree",
    srcs = _TREE.values(),
    outs = _TREE.keys(),
    cmd = " && ".join([
        "cp -L $(location {}) $(location {})".format(source, target)
        for target, source in _TREE.items()
    ]),
    visibility = ["//visibility:public"],
)

filegroup(
    name = "deploy",
    srcs = glob(["deploy/**"]),
    visibility = ["//visibility:public"],
)

# What the packages add to the tree.
filegroup(
    name = "manual",
    srcs = [
        "README.md",
        ":deploy",
    ] + glob(["docs/**"]),
    visibility = ["//visibility:public"],
)

sh_binary(
    name = "install",
    srcs = ["//tools:install.sh"],
    args = ["$(rootpath tree/bin/heldmem)"],
    data = [
        "tree/bin/heldmem",
        ":tree",
    ],
)

sh_binary(
    name = "demo",
    srcs = ["//examples:demo.sh"],
    args = [
        "$(rootpath tree/bin/heldmem)",
        "$(rootpath @toolchain//:lib/jvm/bin/java)",
        "$(rootpath //examples:catalog)",
    ],
    data = [
        "tree/bin/heldmem",
        ":tree",
        "//examples:catalog",
        "@toolchain//:lib/jvm/bin/java",
    ],
)
