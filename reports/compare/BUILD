cc_library(
    name = "command",
    srcs = ["command.cc"],
    hdrs = ["command.h"],
    visibility = ["//reports/cli:__pkg__"],
    deps = [
        "//reports/cli:command",
        "//reports/util",
    ],
)
