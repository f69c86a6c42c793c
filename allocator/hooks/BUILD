load("//tools:defs.bzl", "in_process_library")

package(default_visibility = ["//allocator:__subpackages__"])

cc_library(
    name = "table",
    hdrs = ["hook_table.h"],
)

in_process_library(
    name = "hooks",
    srcs = ["hooks.cc"],
    hdrs = ["hooks.h"],
    deps = [
        ":table",
        "//allocator/host",
        "//platform/loader",
    ],
)

cc_binary(
    name = "print_link_script",
    srcs = ["print_link_script.cc"],
    deps = [":table"],
)

genrule(
    name = "link_script",
    outs = [
        "exports.lds",
        "attach_exports.lds",
    ],
    cmd = " && ".join([
        "$(location :print_link_script) >$(location exports.lds)",
        "$(location :print_link_script) attach >$(location attach_exports.lds)",
    ]),
    tools = [":print_link_script"],
)
