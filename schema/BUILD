package(default_visibility = [
    "//allocator:__subpackages__",
    "//cli:__subpackages__",
    "//process:__subpackages__",
    "//reports:__subpackages__",
    "//tests:__subpackages__",
    "//unwind:__subpackages__",
])

cc_library(
    name = "constants",
    hdrs = [
        "attach.h",
        "format.h",
        "musl_sizes.h",
        "reason.h",
        "request.h",
    ],
)

cc_library(
    name = "request_mark",
    hdrs = ["request_mark.h"],
)

cc_library(
    name = "figures",
    hdrs = [
        "field.h",
        "figures.h",
    ],
)

cc_library(
    name = "limit",
    hdrs = ["limit.h"],
    deps = [":figures"],
)

genrule(
    name = "generate",
    srcs = [
        "snapshot.proto",
        "@toolchain//:include/google/protobuf/descriptor.proto",
    ],
    outs = [
        "snapshot.descriptors",
        "snapshot.upb.h",
        "snapshot.upb_minitable.c",
        "snapshot.upb_minitable.h",
    ],
    cmd = " ".join([
        "imported=$(location @toolchain//:include/google/protobuf/descriptor.proto);",
        "$(location @toolchain//:bin/protoc) -I. -I$${imported%/google/*}",
        "--plugin=$(location @toolchain//:bin/protoc-gen-upb)",
        "--plugin=$(location @toolchain//:bin/protoc-gen-upb_minitable)",
        "--descriptor_set_out=$(location snapshot.descriptors)",
        "--upb_out=$(BINDIR) --upb_minitable_out=$(BINDIR) $(location snapshot.proto)",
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
    visibility = ["//reports/snapshot:__pkg__"],
    deps = ["@toolchain//:upb"],
)

# Runs once, at build time, so it is built for the compiler's speed.
cc_binary(
    name = "generate_figures",
    srcs = ["generate_figures.cc"],
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    deps = [
        ":snapshot_upb",
        "@toolchain//:upb",
    ],
)

genrule(
    name = "figures_header",
    srcs = ["snapshot.descriptors"],
    outs = ["figures.h"],
    cmd = "$(location :generate_figures) <$< >$@",
    tags = ["generates_source"],
    tools = [":generate_figures"],
)
