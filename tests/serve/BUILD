load("//tests:defs.bzl", "program_test")

COMMON = [
    "serving.py",
    "//tests/java:jdks",
    "//tests/programs",
    "//tests/service:prefork",
    "@pprof",
]

program_test(
    name = "serve_test",
    data = COMMON,
    searches_path = True,
)

program_test(
    name = "fleet_test",
    data = COMMON + [
        "//deploy/prometheus:alerts.yaml",
        "//deploy/prometheus:alerts_test.yaml",
        "//deploy/prometheus:dashboard.json",
        "//deploy/prometheus:prometheus.yaml",
    ],
    searches_path = True,
)
