cc_binary(
    name = "loops",
    srcs = ["loops.cc"],
    deps = ["@toolchain//:benchmark"],
)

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
    args = [
        "$(rootpath //:tree/bin/heldmem)",
        "$(rootpath :loops)",
        "$(rootpath :libbare_mimalloc.so)",
    ],
    data = [
        ":libbare_mimalloc.so",
        ":loops",
        "//:tree",
        "//:tree/bin/heldmem",
    ],
)
