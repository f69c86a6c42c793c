exports_files(["demo.sh"])

# Bazel's own Java rules would download a JDK.
genrule(
    name = "catalog",
    srcs = ["Catalog.java"],
    outs = ["Catalog.class"],
    cmd = "$$(readlink -f $(location @toolchain//:lib/jvm/bin/javac)) -d $(RULEDIR) $<",
    tools = ["@toolchain//:lib/jvm/bin/javac"],
    visibility = [
        "//:__pkg__",
        "//tests:__subpackages__",
    ],
)
