# Runs once, at build time, so it is built for the compiler's speed.
cc_library(
    name = "manual",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    visibility = ["//packaging:__pkg__"],
    deps = [
        "//cli/common",
        "//schema:constants",
        "//util",
    ],
)
