load("//tests:defs.bzl", "program_test", "test_program")

package(default_testonly = True)

exports_files(["namespace.py"])

test_program(
    name = "prefork",
    srcs = ["prefork.c"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//tests/programs:header"],
)

[
    program_test(
        name = name,
        size = "large",
        data = [
            "namespace.py",
            ":prefork",
            "//tests/programs",
        ],
        searches_path = True,
        tags = ["local"],
    )
    for name in [
        "servers_test",
        "service_test",
    ]
]
