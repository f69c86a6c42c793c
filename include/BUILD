package(default_visibility = ["//visibility:public"])

exports_files(["heldmem.h"])

cc_library(
    name = "include",
    hdrs = ["heldmem.h"],
    includes = ["."],
)
