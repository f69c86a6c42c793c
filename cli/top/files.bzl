"""What is installed in lib/heldmem/top: the program, and all that it needs to run."""

_FTXUI = {
    "libftxui-{}.so".format(part): (
        "@toolchain//:lib/libftxui-{}.so.6.1.9".format(part),
        "@aarch64_debian//:lib/libftxui-{}.so.5.0.0".format(part),
    )
    for part in ["component", "dom", "screen"]
}

_GLIBC = {
    name: ("@own_glibc_x86_64//:" + target, "@own_glibc_aarch64//:" + target)
    for name, target in [("ld.so", "loader")] + [
        (library, "sysroot/lib64/" + library)
        for library in ["libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "librt.so.1"]
    ]
}

_GCC = {
    name: ("@toolchain//:lib/" + name, "@aarch64//:lib/" + name)
    for name in ["libgcc_s.so.1", "libstdc++.so.6"]
}

# Each name's source, for x86-64 and for aarch64. They have a folder of their own, or the bundled
# jemalloc would load this libstdc++ into the program.
TOP_FILES = {"heldmem-top": (":heldmem-top", ":heldmem-top")} | _FTXUI | _GLIBC | _GCC
