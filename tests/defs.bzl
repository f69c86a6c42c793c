"""Rules for whole-program tests and the programs that they run."""

def _build(name, srcs, copts, linkopts, **kwargs):
    is_cxx = any([source.endswith(".cc") for source in srcs])
    native.cc_binary(
        name = name,
        srcs = srcs,
        copts = ["-D_GNU_SOURCE", "-U_FORTIFY_SOURCE", "-fno-builtin", "-fomit-frame-pointer"] +
                (["-Wno-sized-deallocation"] if is_cxx else []) + copts,
        # A C program must not load the C++ runtime. A C++ one gets the toolchain's, by RUNPATH.
        features = ["-default_link_libs"],
        linkopts = [
            "-pthread",
            "-Wl,--as-needed,--enable-new-dtags,-rpath,$$ORIGIN",
            "-ldl",
            "-lm",
            "-lrt",
        ] + ["-lstdc++" if is_cxx else "-specs=builtin.specs"] + linkopts,
        **kwargs
    )

def test_program(name, srcs, copts = [], linkopts = [], **kwargs):
    """A program as distributions build them: optimised, and without frame pointers."""
    _build(name, srcs, copts, linkopts, **kwargs)

def test_library(name, srcs, copts = [], linkopts = [], **kwargs):
    """A shared library, built likewise."""
    _build(name, srcs, copts, linkopts, linkshared = True, **kwargs)

def program_test(name, data = [], size = "medium", tags = [], searches_path = False, checked = False, wide_data = None, **kwargs):
    """Runs NAME.py with pytest, against the tree that would be installed.

    Only a test that `searches_path` for programs gets the user's PATH, and runs again if it changes.
    One that is `checked` may also preload the library that checks its invariants.
    With `wide_data` there is also NAME_wide, which alone installs that and runs the wide cases.
    """

    def define(target, more_data, more_tags, env):
        native.sh_test(
            name = target,
            size = size,
            # Several times what a busy machine needs, whatever the size.
            timeout = "eternal" if size == "enormous" else "long",
            srcs = ["//tests:run_pytest.sh"],
            args = ["$(rootpath {}.py)".format(name)],
            data = data + more_data + [
                name + ".py",
                "//:tree",
                "//tests:harness",
                "@python//:python",
            ] + (["//allocator:libheldmem_checked.so"] if checked else []),
            env = env | ({"TESTS_SEARCH_PATH": "1"} if searches_path else {}),
            env_inherit = ["CI"] + (["PATH"] if searches_path else []),
            # These make namespaces and change users themselves.
            tags = ["no-sandbox"] + tags + more_tags,
            **kwargs
        )

    if wide_data == None:
        define(name, [], [], {})
    else:
        define(name, [], [], {"TESTS_WIDE": ""})
        define(name + "_wide", wide_data, ["manual"], {"TESTS_WIDE": "1"})
