# These link only under --config=asan; run them with tools/fuzz.
[
    cc_binary(
        name = name,
        testonly = True,
        linkopts = ["-fsanitize=fuzzer"],
        tags = ["manual"],
        deps = [fuzzer],
    )
    for name, fuzzer in {
        "code_site": "//unwind:code_site_fuzzer",
        "elf": "//unwind:elf_fuzzer",
        "jar": "//unwind/java:jar_fuzzer",
        "perf_map": "//unwind:perf_map_fuzzer",
        "settings": "//allocator:settings_fuzzer",
        "snapshot": "//reports/render:snapshot_fuzzer",
    }.items()
]
