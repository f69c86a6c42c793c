"""Build settings that several packages share."""

# For what we ship: no RPATH into the toolchain, and nothing needed at run time but glibc.
PORTABLE_LINKOPTS = [
    "-specs=builtin.specs",
    "-static-libgcc",
    "-l:libstdc++.a",
]

_IN_PROCESS_COPTS = [
    "-fasynchronous-unwind-tables",
    "-fcf-protection=none",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-stack-protector",
    "-fno-threadsafe-statics",
    "-fomit-frame-pointer",
    "-fvisibility=hidden",
    "-ftls-model=initial-exec",
    "-U_FORTIFY_SOURCE",
]

def in_process_library(name, copts = [], **kwargs):
    """A library that runs inside the profiled process, without the C++ runtime."""
    native.cc_library(name = name, copts = _IN_PROCESS_COPTS + copts, linkstatic = True, **kwargs)

def unit_test(name, deps, srcs = None, tags = [], **kwargs):
    """A GoogleTest program, by default built from NAME.cc."""
    native.cc_test(
        name = name,
        size = "small",
        srcs = srcs or [name + ".cc"],
        tags = ["unit"] + tags,
        deps = deps + ["@toolchain//:gtest_main"],
        **kwargs
    )
