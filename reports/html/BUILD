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
    name = "page_text",
    srcs = [
        "page.h",
        "page_text.cc",
    ],
    deps = ["//reports/render"],
)

unity_library(
    name = "html",
    # Most of this is the JSON library's templates, which compile much sooner this way.
    copts = ["-O1"],
    visibility = ["//reports:users"],
    deps = [
        ":page_text",
        "//reports/analysis",
        "//reports/findings",
        "//reports/render",
        "//reports/symbols:names",
        "//util",
        "@toolchain//:json",
    ],
)
