load("//tools:defs.bzl", "PORTABLE_LINKOPTS")

package(default_visibility = ["//:__subpackages__"])

cc_binary(
    name = "describe_commands",
    srcs = ["describe_commands.cc"],
    linkopts = PORTABLE_LINKOPTS,
    deps = [
        "//cli:commands",
        "//cli/manual",
    ],
)

[
    genrule(
        name = kind,
        # Not in `tools`, which would build every command a second time.
        srcs = [":describe_commands"],
        outs = ["heldmem." + kind],
        cmd = "$(location :describe_commands) {} >$@".format(kind),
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
        cmd = "AR=$(location @toolchain//:bin/x86_64-conda-linux-gnu-ar) $(location pack.sh) $@ " +
              "$(location //:tree/bin/heldmem) $(locations //:manual)",
        tools = [
            "pack.sh",
            "@toolchain//:bin/x86_64-conda-linux-gnu-ar",
        ],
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
