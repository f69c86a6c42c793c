cc_library(
    name = "fixtures",
    testonly = True,
    srcs = ["fixtures.cc"],
    hdrs = ["fixtures.h"],
    visibility = [
        "//cli:__subpackages__",
        "//reports:__subpackages__",
    ],
    deps = [
        "//reports/snapshot:model",
        "//schema:constants",
        "//util",
    ],
)
