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

program_test(
    name = "html_test",
    data = [
        "browser.py",
        ":shop",
        "//examples:catalog",
        "//examples:demo.sh",
        "//tests/java:jdks",
        "//tests/programs",
        "//tests/service:prefork",
        "@toolchain//:lib/jvm/bin/java",
    ],
    searches_path = True,
)
