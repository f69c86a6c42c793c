load("//tests:defs.bzl", "program_test", "test_program")

test_program(
    name = "plain_shop",
    testonly = True,
    srcs = ["shop.c"],
    deps = ["//tests/programs:header"],
)

genrule(
    name = "rename",
    testonly = True,
    srcs = [":plain_shop"],
    outs = ["shop"],
    cmd = "$(OBJCOPY) --redefine-sym 'markup=</script><img src=x onerror=alert(1)><!--<script>' $< $@",
    executable = True,
    toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
)

COMMON = [
    "browser.py",
    "conftest.py",
    ":shop",
    "//tests/java:jdks",
    "//tests/service:prefork",
]

program_test(
    name = "html_test",
    data = COMMON + [
        "//examples:catalog",
        "//examples:demo.sh",
        "//tests/programs",
        "@toolchain//:lib/jvm/bin/java",
    ],
    searches_path = True,
)

program_test(
    name = "use_test",
    data = COMMON + [
        "//tests/scan:hosts",
        "@geckodriver",
        "@npm//:node_modules/axe-core/axe.min.js",
    ],
    searches_path = True,
)
