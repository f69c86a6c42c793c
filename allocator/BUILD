load("//tools:defs.bzl", "in_process_library", "without_checks")

package(default_visibility = ["//allocator:__subpackages__"])

in_process_library(
    name = "startup",
    srcs = ["startup.cc"],
    deps = [
        "//allocator/backend",
        "//allocator/entry",
        "//allocator/hooks",
        "//allocator/host",
        "//allocator/profile:tracking",
        "//allocator/threads",
        "//allocator/trigger",
        "//unwind/runtimes",
    ],
    alwayslink = True,
)

cc_binary(
    name = "libheldmem_checked.so",
    features = ["-default_link_libs"],
    linkopts = [
        "-specs=builtin.specs",
        "-static-libgcc",
        "-Wl,--version-script=$(location //allocator/hooks:exports.lds)",
        "-Wl,--as-needed",
        "-Wl,--no-undefined-version",
        "-Wl,-soname,libheldmem.so",
        "-Wl,-z,defs",
        "-Wl,-z,nodelete",
        # Lazy binding would run the loader on a bare thread.
        "-Wl,-z,now",
        # Before glibc 2.34, some hooks lead nowhere unless these are loaded.
        "-Wl,--push-state,--no-as-needed,-ldl,-lpthread,--pop-state",
    ],
    linkshared = True,
    visibility = ["//visibility:public"],
    deps = [
        ":startup",
        "//allocator/hooks:exports.lds",
    ],
)

without_checks(
    name = "libheldmem.so",
    src = ":libheldmem_checked.so",
    visibility = ["//visibility:public"],
)

cc_library(
    name = "settings_fuzzer",
    testonly = True,
    srcs = ["settings_fuzzer.cc"],
    visibility = ["//tools/fuzzing:__pkg__"],
    deps = [
        "//allocator/host:settings",
        "//allocator/snapshot:disk_budget",
        "//base:parse",
    ],
    alwayslink = True,
)
