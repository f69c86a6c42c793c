load("//tools:defs.bzl", "in_process_library", "unit_test")

package(default_visibility = ["//allocator:__subpackages__"])

in_process_library(
    name = "kernel",
    srcs = [
        "cgroup.cc",
        "cgroup_folder.cc",
        "lazy_free.cc",
        "pressure.cc",
        "regions.cc",
        "residency.cc",
        "status.cc",
    ],
    hdrs = [
        "cgroup.h",
        "cgroup_folder.h",
        "lazy_free.h",
        "pressure.h",
        "regions.h",
        "residency.h",
        "status.h",
    ],
    deps = [
        "//allocator/threads",
        "//base",
        "//base:entries",
        "//schema:figures",
        "//schema:limit",
    ],
)

in_process_library(
    name = "resources",
    srcs = ["resources.cc"],
    hdrs = [
        "resources.h",
        "shared_files.h",
    ],
    deps = [
        ":kernel",
        "//allocator/backend",
        "//allocator/host",
        "//allocator/profile:tracking",
        "//allocator/threads",
        "//base",
    ],
)

in_process_library(
    name = "memory",
    srcs = [
        "arena_estimates.cc",
        "arena_estimates.h",
        "chunk_sweep.cc",
        "chunk_sweep.h",
        "holdings.cc",
        "huge_page_waste.cc",
        "huge_page_waste.h",
        "ledger.cc",
        "ledger.h",
        "live_cohorts.cc",
        "older_memory.cc",
        "older_memory.h",
        "pinning.cc",
        "pinning.h",
        "python_arenas.cc",
        "python_arenas.h",
        "region_figures.cc",
        "region_figures.h",
        "repeated_views.cc",
        "repeated_views.h",
        "sample_list.cc",
        "sample_list.h",
        "survey.cc",
        "totals.cc",
        "unlisted.cc",
    ],
    hdrs = [
        "holdings.h",
        "live_cohorts.h",
        "run_picker.h",
        "survey.h",
        "totals.h",
        "unlisted.h",
    ],
    deps = [
        ":kernel",
        ":resources",
        "//allocator/backend",
        "//allocator/host",
        "//allocator/jvm",
        "//allocator/profile:tracking",
        "//allocator/python",
        "//allocator/threads",
        "//base",
    ],
)

unit_test(
    name = "regions_test",
    deps = [
        ":kernel",
        "//allocator/host:started_for_tests",
        "//base:memory_file",
        "//base:test_support",
    ],
)

unit_test(
    name = "cgroup_test",
    deps = [
        ":kernel",
        "//allocator/host:started_for_tests",
    ],
)

unit_test(
    name = "run_picker_test",
    deps = [":memory"],
)
