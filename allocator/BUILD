load("//tools:defs.bzl", "in_process_library", "unit_test")

package(default_visibility = ["//allocator:__subpackages__"])

in_process_library(
    name = "settings",
    srcs = ["settings.cc"],
    hdrs = ["settings.h"],
    deps = [
        "//base",
        "//base:parse",
    ],
)

in_process_library(
    name = "host",
    srcs = ["host.cc"],
    hdrs = ["host.h"],
    deps = [
        ":settings",
        "//base",
        "//unwind:elf",
    ],
)

# Defined in startup.cc, which is above everything that calls it.
in_process_library(
    name = "bootstrap",
    hdrs = ["bootstrap.h"],
)

in_process_library(
    name = "startup",
    srcs = ["startup.cc"],
    deps = [
        ":bootstrap",
        ":host",
        "//allocator/backend",
        "//allocator/entry",
        "//allocator/profile:tracking",
        "//allocator/trigger",
    ],
    alwayslink = True,
)

cc_binary(
    name = "libheldmem.so",
    features = ["-default_link_libs"],
    linkopts = [
        "-specs=builtin.specs",
        "-static-libgcc",
        "-Wl,--version-script=$(location exports.lds)",
        "-Wl,--as-needed",
        "-Wl,-soname,libheldmem.so",
        "-Wl,-z,defs",
        "-Wl,-z,nodelete",
        # Before glibc 2.34, dlclose is found only if this is loaded.
        "-Wl,--push-state,--no-as-needed,-ldl,--pop-state",
    ],
    linkshared = True,
    visibility = ["//visibility:public"],
    deps = [
        "exports.lds",
        ":startup",
    ],
)

unit_test(
    name = "settings_test",
    deps = [":settings"],
)

cc_library(
    name = "settings_fuzzer",
    testonly = True,
    srcs = ["settings_fuzzer.cc"],
    visibility = ["//tools/fuzzing:__pkg__"],
    deps = [
        ":settings",
        "//allocator/snapshot:retention",
        "//base:parse",
    ],
    alwayslink = True,
)
