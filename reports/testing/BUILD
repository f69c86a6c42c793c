cc_library(
    name = "fixtures",
    testonly = True,
    srcs = ["fixtures.cc"],
    hdrs = ["fixtures.h"],
    visibility = [
        "//cli:__subpackages__",
        "//process:__subpackages__",
        "//reports:__subpackages__",
    ],
    deps = [
        "//reports/snapshot:model",
        "//reports/util",
        "//schema:constants",
    ],
)
