package_group(
    name = "users",
    packages = [
        "//cli/...",
        "//reports/...",
    ],
)
