load("//tests:defs.bzl", "program_test", "test_program")

package(default_testonly = True)

exports_files([
    "cgo_scenes.go",
])

test_program(
    name = "embedder",
    srcs = ["embedder.c"],
    deps = ["//tests/programs:header"],
)

test_program(
    name = "pools",
    srcs = ["pools.c"],
    deps = [
        "//include",
        "//tests/programs:header",
    ],
)

program_test(
    name = "python_test",
    checked = True,
    data = [
        "scenes.py",
        ":embedder",
        "@python3.9//:python",
    ],
    wide_data = ["data_scenes.py"] + [
        "@python{}//:python".format(version)
        for version in [
            "3.10",
            "3.11",
            "3.12",
            "3.14",
            "3.14t",
            "3.15",
            "-data",
        ]
    ],
)

program_test(
    name = "pools_test",
    checked = True,
    data = [":pools"],
    searches_path = True,
)

program_test(
    name = "others_test",
    data = [
        "cgo_scenes.go",
        "@pprof//:go",
    ],
    searches_path = True,
    wide_data = [
        "rust_scenes.rs",
        "@go",
        "@ruby",
        "@rust",
    ],
)

test_suite(
    name = "wide",
    tags = ["manual"],
    tests = [
        ":others_test_wide",
        ":python_test_wide",
    ],
)
