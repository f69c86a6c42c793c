load("//tools:defs.bzl", "unit_test", "unity_library")

package(default_visibility = ["//reports:users"])

unity_library(
    name = "names",
    srcs = [
        "cxx_name.cc",
        "demangle.cc",
    ],
    hdrs = ["names.h"],
    # The shared libstdc++ hides its streaming demangler. In this order the archive supplies
    # nothing else.
    linkopts = ["-Wl,--push-state,--as-needed,-lstdc++,--pop-state,-l:libsupc++.a"],
    deps = [
        "//reports/snapshot:model",
        "//util",
        "@toolchain//:libiberty",
    ],
)

unity_library(
    name = "symbols",
    exclude = [
        "cxx_name.cc",
        "demangle.cc",
        "names.h",
        "inlining_fixture.cc",
    ],
    deps = [
        ":names",
        "//reports/snapshot:model",
        "//util",
        "@toolchain//:elfutils",
    ],
)

cc_binary(
    name = "inlining_fixture",
    testonly = True,
    srcs = ["inlining_fixture.cc"],
    copts = ["-g"],
)

genrule(
    name = "inlining_fixture_parts",
    testonly = True,
    srcs = [":inlining_fixture"],
    outs = [
        "inlining_fixture.bare",
        "inlining_fixture.dwarf",
        "inlining_fixture.symbols",
    ],
    cmd = """
        out=$(RULEDIR)/inlining_fixture
        $(OBJCOPY) --only-keep-debug --compress-debug-sections -R .debug_aranges $< $$out.dwarf
        $(OBJCOPY) --strip-all --add-gnu-debuglink=$$out.dwarf $< $$out.bare
        $(OBJCOPY) --strip-debug $< $$out.symbols
    """,
    toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
)

unit_test(
    name = "symbols_test",
    data = [
        ":inlining_fixture",
        ":inlining_fixture_parts",
    ],
    deps = [
        ":names",
        ":symbols",
        "//reports/snapshot:fixtures",
        "//util",
        "//util:test_support",
    ],
)
