load("//tests:defs.bzl", "program_test")

package(default_testonly = True)

genquery(
    name = "linked",
    expression = "kind(cc_library, filter('^@', deps(//:tree)))",
    opts = ["--noimplicit_deps"],
    scope = ["//:tree"],
)

program_test(
    name = "package_test",
    data = [
        ":linked",
        "//packaging",
        "//tests/container:runc",
    ],
    searches_path = True,
    tags = ["local"],
)

program_test(
    name = "readme_test",
    data = [
        "//:manual",
        "//tests/container:runc",
        "//tools:install.sh",
    ],
)

program_test(
    name = "deploy_test",
    data = [
        "//:deploy",
        "//packaging:tarball",
        "//tests/container:grower.c",
        "//tests/container:runc",
        "//tests/musl:toolchain.py",
        "//tests/programs:sources",
        "@deploy//:docker-compose",
        "@deploy//:etcd",
        "@deploy//:kube-apiserver",
        "@deploy//:kubectl",
    ],
    searches_path = True,
    tags = ["local"],
)
