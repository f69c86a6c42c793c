# One PACKAGE.txt for each library in the page.
filegroup(
    name = "licenses",
    srcs = ["@npm//:licenses"],
    visibility = ["//visibility:public"],
)
