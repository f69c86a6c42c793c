load("//tools:defs.bzl", "in_process_library")

in_process_library(
    name = "parse",
    srcs = ["parse.cc"],
    hdrs = ["parse.h"],
    visibility = ["//visibility:public"],
)
