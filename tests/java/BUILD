load("//tests:defs.bzl", "program_test", "test_library", "test_program")

package(
    default_testonly = True,
    default_visibility = ["//tests:__subpackages__"],
)

genrule(
    name = "jar",
    srcs = glob(
        ["*.java"],
        exclude = ["Foreign.java"],
    ),
    outs = ["programs.jar"],
    cmd = " && ".join([
        "classes=$$(mktemp -d)",
        "$(location @toolchain//:lib/jvm/bin/javac) -source 8 -target 8 -Xlint:-options -XDignore.symbol.file -d $$classes $(SRCS)",
        "$(location @toolchain//:lib/jvm/bin/jar) -cf $@ -C $$classes .",
        "rm -r $$classes",
    ]),
    tools = [
        "@toolchain//:lib/jvm/bin/jar",
        "@toolchain//:lib/jvm/bin/javac",
    ],
)

test_library(
    name = "libjni.so",
    srcs = ["jni_library.c"],
    deps = [
        "//tests/programs:header",
        "@toolchain//:jni",
    ],
)

# The test gives the real JVM's folder in LD_LIBRARY_PATH.
[
    rule(
        name = name,
        srcs = [
            "embedder.c",
            "@toolchain//:lib/jvm/lib/server/libjvm.so",
        ],
        linkopts = ["-Wl,--allow-shlib-undefined"],
        deps = [
            "//tests/programs:header",
            "@toolchain//:jni",
        ],
    )
    for name, rule in [
        ("embedder", test_program),
        ("libembedder.so", test_library),
    ]
]

test_library(
    name = "other/libjvm.so",
    srcs = ["other_jvm.c"],
    deps = ["//tests/programs:header"],
)

filegroup(
    name = "java",
    srcs = [
        "embedder",
        "libembedder.so",
        "libjni.so",
        "other/libjvm.so",
        "programs.jar",
    ] + glob(["*.java"]),
)

filegroup(
    name = "jdks",
    srcs = [
        "jdks.py",
        ":java",
        "@jdk11//:java",
        "@jdk17//:java",
        "@jdk25//:java",
        "@jdk8//:java",
        "@toolchain//:lib/jvm/bin/java",
    ],
)

program_test(
    name = "budget_test",
    size = "large",
    data = [
        ":jdks",
        "//tests/container:runc",
    ],
    searches_path = True,
    tags = ["local"],
)

program_test(
    name = "findings_test",
    size = "large",
    data = [":jdks"],
)

program_test(
    name = "libraries_test",
    data = [":jdks"] + glob(["shop/*.java"]),
)
