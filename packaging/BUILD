load("//platform:defs.bzl", "EMULATE", "EMULATOR")
load("//tools:defs.bzl", "STATIC_LINKOPTS")

package(default_visibility = ["//:__subpackages__"])

cc_binary(
    name = "describe_commands",
    srcs = ["describe_commands.cc"],
    linkopts = STATIC_LINKOPTS,
    deps = [
        "//cli:commands",
        "//cli/manual",
        "//third_party:own_glibc",
    ],
)

[
    genrule(
        name = kind,
        # Not in `tools`, which would build every command a second time.
        srcs = [":describe_commands"],
        outs = ["heldmem." + kind],
        cmd = EMULATE + "$(location :describe_commands) {} >$@".format(kind),
        tools = EMULATOR,
    )
    for kind in [
        "bash",
        "fish",
        "man",
        "zsh",
    ]
]

genrule(
    name = "notices",
    srcs = [
        "notices.txt",
        "//reports/html:licenses",
    ] + glob(["licenses/*.txt"]),
    outs = ["THIRD-PARTY"],
    cmd = """
        cat $(location notices.txt) >$@
        for file in $(SRCS); do
          [[ $$file == */licenses/* ]] || continue
          printf '\\n======== %s ========\\n\\n' "$$(basename $$file .txt)"
          cat $$file
        done >>$@
    """,
)

[
    genrule(
        name = name,
        srcs = [
            "//:manual",
            "//:tree",
            "//:tree/bin/heldmem",
        ],
        outs = [file],
        cmd = "AR=$(AR) VERSION=$$(" + EMULATE + "$(location //:tree/bin/heldmem) --version) " +
              "$(location pack.sh) $@ $(location //:tree/bin/heldmem) $(locations //:manual)",
        toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
        tools = ["pack.sh"] + EMULATOR,
    )
    for name, file in [
        ("tarball", "heldmem.tar.gz"),
        ("deb", "heldmem.deb"),
    ]
]

filegroup(
    name = "packaging",
    srcs = [
        ":deb",
        ":tarball",
    ],
)
