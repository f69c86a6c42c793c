load("//platform:defs.bzl", "PRELOAD_LINKOPTS")
load("//tools:defs.bzl", "in_process_library", "without_checks")

package(default_visibility = ["//allocator:__subpackages__"])

in_process_library(
    name = "startup",
    srcs = ["startup.cc"],
    hdrs = ["startup.h"],
    deps = [
        "//allocator/backend",
        "//allocator/entry",
        "//allocator/hooks",
        "//allocator/host",
        "//allocator/profile:tracking",
        "//allocator/threads",
        "//allocator/trigger",
        "//unwind/java",
        "//unwind/runtimes",
    ],
    alwayslink = True,
)

[
    in_process_library(
        name = name,
        srcs = [name + ".cc"],
        deps = [
            ":startup",
            "//schema:constants",
        ],
        alwayslink = True,
    )
    for name in [
        "attach",
        "preload",
    ]
]

[
    (
        cc_binary(
            name = stem + "_checked.so",
            features = ["-default_link_libs"],
            linkopts = PRELOAD_LINKOPTS + more_options + [
                "-specs=builtin.specs",
                "-static-libgcc",
                "-Wl,--version-script=$(location {})".format(exports),
                "-Wl,--as-needed",
                "-Wl,--no-undefined-version",
                "-Wl,-soname,{}.so".format(stem),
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
                start,
                exports,
            ],
        ),
        without_checks(
            name = stem + ".so",
            src = ":{}_checked.so".format(stem),
            visibility = ["//visibility:public"],
        ),
    )
    for stem, start, exports, more_options in [
        ("libheldmem", ":preload", "//allocator/hooks:exports.lds", []),
        (
            "libheldmem-attach",
            ":attach",
            "//allocator/hooks:attach_exports.lds",
            ["-Wl,--entry=heldmem_obey"],
        ),
    ]
]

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
