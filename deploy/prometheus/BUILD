exports_files(
    [
        "alerts.yaml",
        "alerts_test.yaml",
        "prometheus.yaml",
    ],
    visibility = ["//tests:__subpackages__"],
)
