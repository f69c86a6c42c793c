exports_files(["demo.sh"])

cc_binary(
    name = "leaky_cache",
    srcs = ["leaky_cache.c"],
    copts = ["-g"],
    visibility = ["//:__pkg__", "//tests:__pkg__"],
)
