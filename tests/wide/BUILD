load("//tests:defs.bzl", "program_test")

package(default_testonly = True)

program_test(
    name = "beds_test",
    size = "enormous",
    data = [
        "beds.py",
        "init.sh",
        "//tests:ledger_truth.py",
        "//tests/container:grower",
        "//tests/programs:memory",
    ],
    searches_path = True,
    tags = [
        "local",
        "manual",
        "wide",
    ],
)
