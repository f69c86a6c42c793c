"""Build settings that several packages share."""

# For the command, with //third_party:own_glibc: nothing is needed at run time.
STATIC_LINKOPTS = [
    "-specs=builtin.specs",
    "-static-pie",
    "-Wl,--strip-debug",
    # libstdc++ refers to these weakly, which would not link them in.
    "-Wl," + ",".join(["--undefined=" + name for name in [
        "__cxa_thread_atexit_impl",
        "__pthread_key_create",
    ] + ["pthread_" + name for name in [
        "cond_broadcast",
        "cond_destroy",
        "cond_init",
        "cond_signal",
        "cond_timedwait",
        "cond_wait",
        "create",
        "detach",
        "getspecific",
        "join",
        "key_create",
        "key_delete",
        "mutex_destroy",
        "mutex_init",
        "mutex_lock",
        "mutex_unlock",
        "once",
        "rwlock_rdlock",
        "rwlock_unlock",
        "rwlock_wrlock",
        "setspecific",
    ]]]),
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

def unity_library(name, srcs = None, exclude = [], **kwargs):
    """A library whose sources compile as one unit, so their file-local names must differ.

    Most of the time for one of these files goes on library templates, which are then compiled once.
    Without `srcs`, it has the folder's sources and headers, less tests, fuzzers and `exclude`.
    """
    if srcs == None:
        srcs = native.glob(["*.cc"], exclude = ["*_fuzzer.cc", "*_test.cc"] + exclude)
        kwargs["hdrs"] = native.glob(["*.h"], exclude = exclude)
    units = [source for source in srcs if source.endswith(".cc")]
    if len(units) < 2:
        native.cc_library(name = name, srcs = srcs, **kwargs)
        return
    line = '#include "{}/{}"  // NOLINT(bugprone-suspicious-include)'
    includes = [line.format(native.package_name(), unit) for unit in units]
    native.genrule(
        name = name + "_unity",
        outs = [name + ".unity.cc"],
        cmd = "printf '%s\\n' '{}' >$@".format("' '".join(includes)),
        tags = ["generates_source"],
    )
    native.cc_library(
        name = name,
        srcs = [name + ".unity.cc"] + [source for source in srcs if source not in units],
        textual_hdrs = units,
        **kwargs
    )

def in_process_library(name, srcs = [], copts = [], **kwargs):
    """A unity_library that runs inside the profiled process, without the C++ runtime."""
    unity_library(name, srcs, copts = _IN_PROCESS_COPTS + copts, linkstatic = True, **kwargs)

def unit_test(name, deps, srcs = None, tags = [], **kwargs):
    """A GoogleTest program, by default built from NAME.cc."""
    native.cc_test(
        name = name,
        size = "small",
        # A sanitizer on a busy machine slows a test a hundredfold.
        timeout = "moderate",
        srcs = [name + ".cc"] if srcs == None else srcs,
        tags = ["unit"] + tags,
        visibility = ["//tests/aarch64:__pkg__"],
        deps = deps + ["@toolchain//:gtest_main"],
        **kwargs
    )

def unity_test(name, deps):
    """A GoogleTest program of all the folder's tests, compiled as one unit."""
    unity_library(
        name = "tests",
        testonly = True,
        srcs = native.glob(["*_test.cc"]),
        deps = deps + ["@toolchain//:gtest_main"],
        alwayslink = True,
    )
    unit_test(name = name, srcs = [], deps = [":tests"])

_COPT = "//command_line_option:copt"

_drop_checks = transition(
    implementation = lambda settings, _: {_COPT: settings[_COPT] + ["-DHELDMEM_NO_CHECKS"]},
    inputs = [_COPT],
    outputs = [_COPT],
)

def _without_checks_impl(ctx):
    copy = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = copy, target_file = ctx.file.src)
    return [DefaultInfo(files = depset([copy]), runfiles = ctx.runfiles([copy]))]

without_checks = rule(
    doc = "A file as it is built with base/check.h turned off, which is how it ships.",
    implementation = _without_checks_impl,
    attrs = {"src": attr.label(allow_single_file = True, cfg = _drop_checks)},
)
