exports_files(
    [
        "alerts.yaml",
        "alerts_test.yaml",
        "dashboard.json",
        "prometheus.yaml",
    ],
    visibility = ["//tests:__subpackages__"],
)
