load("//tests:defs.bzl", "program_test")

program_test(
    name = "serve_test",
    data = [
        "//deploy/prometheus:alerts.yaml",
        "//deploy/prometheus:alerts_test.yaml",
        "//deploy/prometheus:prometheus.yaml",
        "//tests/java:jdks",
        "//tests/programs",
        "//tests/service:prefork",
        "@pprof",
    ],
    searches_path = True,
)
