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
        ("busy_heap", []),
        ("workloads", []),
    ]
]

[
    cc_binary(
        name = "lib%s.so" % name,
        srcs = [name + ".c"],
        copts = [
            "-D_GNU_SOURCE",
            "-fno-builtin",
            "-fno-plt",
        ],
        features = ["-default_link_libs"],
        linkopts = ["-ldl"],
        linkshared = True,
    )
    for name in [
        "bare_mimalloc",
        "pass_through",
    ]
]

sh_binary(
    name = "bench",
    testonly = True,
    srcs = ["run.sh"],
    data = glob(["*.py"]) + [
        "Buffers.java",
        ":busy_heap",
        ":libbare_mimalloc.so",
        ":libpass_through.so",
        ":loops",
        ":workloads",
        "//:tree",
        "//tests/attach:busy",
        "//tests/scan:hosts",
        "@python",
        "@toolchain//:lib/jvm/bin/java",
    ],
)
