[
    cc_binary(
        name = name,
        srcs = [
            name + ".cc",
            "stacks.h",
        ],
        # As Debian builds programs. Such frames take longer to walk.
        copts = ["-fomit-frame-pointer"],
        linkopts = ["-pthread"],
        deps = deps,
    )
    for name, deps in [
        (
            "loops",
            ["@toolchain//:benchmark"],
        ),
        ("workloads", []),
    ]
]

cc_binary(
    name = "libbare_mimalloc.so",
    srcs = ["bare_mimalloc.c"],
    copts = [
        "-fno-builtin",
        "-fno-plt",
    ],
    features = ["-default_link_libs"],
    linkshared = True,
)

sh_binary(
    name = "bench",
    srcs = ["run.sh"],
    data = glob(["*.py"]) + [
        "Buffers.java",
        ":libbare_mimalloc.so",
        ":loops",
        ":workloads",
        "//:tree",
        "@python",
        "@toolchain//:lib/jvm/bin/java",
    ],
)
