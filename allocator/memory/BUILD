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
    ],
    hdrs = [
        "cgroup.h",
        "cgroup_folder.h",
        "lazy_free.h",
        "pressure.h",
        "regions.h",
        "residency.h",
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
    name = "memory",
    srcs = [
        "arena_estimates.cc",
        "arena_estimates.h",
        "chunk_sweep.cc",
        "chunk_sweep.h",
        "huge_page_waste.cc",
        "huge_page_waste.h",
        "ledger.cc",
        "ledger.h",
        "pinning.cc",
        "pinning.h",
        "region_figures.cc",
        "region_figures.h",
        "sample_list.cc",
        "sample_list.h",
        "survey.cc",
        "unlisted.cc",
        "unlisted.h",
    ],
    hdrs = ["survey.h"],
    deps = [
        ":kernel",
        "//allocator/backend",
        "//allocator/host",
        "//allocator/profile:tracking",
        "//allocator/threads",
        "//base",
    ],
)

unit_test(
    name = "regions_test",
    deps = [
        ":kernel",
        "//base:memory_file",
        "//base:test_support",
    ],
)

unit_test(
    name = "cgroup_test",
    deps = [":kernel"],
)
