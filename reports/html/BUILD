load("//tools:defs.bzl", "unity_library")

# One PACKAGE.txt for each library in the page.
filegroup(
    name = "licenses",
    srcs = ["@npm//:licenses"],
    visibility = ["//visibility:public"],
)

genrule(
    name = "bundle",
    srcs = glob([
        "page/*.css",
        "page/*.js",
    ]) + [
        ":licenses",
        "@npm//:node_modules/.package-lock.json",
        "@npm//:packages",
    ],
    outs = ["page_text.cc"],
    cmd = """
        $(location bundle.sh) $(location @web//:esbuild) \
            $$(dirname $(location @npm//:node_modules/.package-lock.json)) \
            $(location page/main.js) $(locations :licenses) >$@
    """,
    tools = [
        "bundle.sh",
        "@web//:esbuild",
    ],
)

cc_library(
    name = "page",
    srcs = [
        "page.cc",
        "page_text.cc",
        "page_text.h",
    ],
    hdrs = ["page.h"],
    visibility = [
        "//cli:__subpackages__",
        "//reports:__subpackages__",
    ],
    deps = ["//reports/render"],
)

unity_library(
    name = "html",
    srcs = [
        "diff_page.cc",
        "memory_data.cc",
        "memory_data.h",
        "page_stacks.cc",
        "page_stacks.h",
        "profile_data.cc",
        "profile_data.h",
        "report_page.cc",
    ],
    hdrs = [
        "diff_page.h",
        "report_page.h",
    ],
    # Most of this is the JSON library's templates, which compile much sooner this way.
    copts = ["-O1"],
    visibility = [
        "//cli:__subpackages__",
        "//reports:__subpackages__",
    ],
    deps = [
        ":page",
        "//reports/analysis",
        "//reports/findings",
        "//reports/render",
        "//reports/symbols:names",
        "//util",
        "@toolchain//:json",
    ],
)
