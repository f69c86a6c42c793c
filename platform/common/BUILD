package(default_visibility = ["//platform:__subpackages__"])

cc_library(
    name = "common",
    hdrs = glob(["*.h"]),
)
