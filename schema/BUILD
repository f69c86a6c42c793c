cc_library(
    name = "constants",
    hdrs = [
        "format.h",
        "request.h",
    ],
    visibility = [
        "//allocator:__subpackages__",
        "//cli:__subpackages__", "//process:__subpackages__", "//reports:__subpackages__",
        "//tests:__subpackages__",
    ],
)

genrule(
    name = "generate",
    srcs = ["snapshot.proto"],
    outs = [
        "snapshot.upb.h",
        "snapshot.upb_minitable.c",
        "snapshot.upb_minitable.h",
    ],
    cmd = " ".join([
        "$(location @toolchain//:bin/protoc)",
        "--plugin=$(location @toolchain//:bin/protoc-gen-upb)",
        "--plugin=$(location @toolchain//:bin/protoc-gen-upb_minitable)",
        "--upb_out=$(BINDIR) --upb_minitable_out=$(BINDIR) $<",
    ]),
    tags = ["generates_source"],
    tools = [
        "@toolchain//:bin/protoc",
        "@toolchain//:bin/protoc-gen-upb",
        "@toolchain//:bin/protoc-gen-upb_minitable",
    ],
)

cc_library(
    name = "snapshot_upb",
    srcs = ["snapshot.upb_minitable.c"],
    hdrs = [
        "snapshot.upb.h",
        "snapshot.upb_minitable.h",
    ],
    visibility = ["//cli:__subpackages__", "//process:__subpackages__", "//reports:__subpackages__"],
    deps = ["@toolchain//:upb"],
)
