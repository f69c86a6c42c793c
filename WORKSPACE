workspace(name = "heldmem")

load("//third_party:conda.bzl", "conda_environment")
load("//third_party:npm.bzl", "npm_packages")

conda_environment(
    name = "toolchain",
    build_file = "//third_party:toolchain.BUILD",
    spec = "//tools:envs/toolchain.txt",
)

conda_environment(
    name = "boost",
    build_file = "//third_party:boost.BUILD",
    spec = "//tools:envs/boost.txt",
)

# These two make the HTML report's page.

conda_environment(
    name = "web",
    files = {"esbuild": "bin/esbuild"},
    spec = "//tools:envs/web.txt",
)

npm_packages(
    name = "npm",
    pins = [
        "//third_party:npm/package.json",
        "//third_party:npm/package-lock.json",
    ],
)

# The rest are installed only when a test needs them.

[
    conda_environment(
        name = "glibc" + version,
        files = {"loader": "x86_64-conda-linux-gnu/sysroot/lib64/ld-linux-x86-64.so.2"},
        spec = "//tools:envs/glibc{}.txt".format(version),
    )
    for version in [
        "2.17",
        "2.28",
        "2.39",
    ]
]

[
    conda_environment(
        name = "jdk" + version,
        files = {"java": "bin/java"},
        spec = "//tools:envs/jdk{}.txt".format(version),
    )
    for version in [
        "8",
        "11",
        "17",
        "25",
    ]
]

[
    conda_environment(
        name = "python" + version,
        files = {"python": "bin/python3"},
        spec = "//tools:envs/python{}.txt".format(version),
    )
    for version in [
        "3.9",
        "3.10",
        "3.11",
        "3.12",
        "3.14",
        "3.14t",
        "3.15",
        "-data",
    ]
]

[
    conda_environment(
        name = name,
        files = {name: path},
        spec = "//tools:envs/{}.txt".format(name),
    )
    for name, path in [
        ("go", "go/bin/go"),
        ("ruby", "bin/ruby"),
        ("rust", "bin/rustc"),
    ]
]

conda_environment(
    name = "deploy",
    files = {name: "bin/" + name for name in [
        "docker-compose",
        "etcd",
        "kube-apiserver",
        "kubectl",
    ]},
    spec = "//tools:envs/deploy.txt",
)

conda_environment(
    name = "pprof",
    files = {
        "go": "go/bin/go",
        "pprof": "go/pkg/tool/linux_amd64/pprof",
    },
    spec = "//tools:envs/pprof.txt",
)

conda_environment(
    name = "python",
    files = {"python": "bin/python3"},
    spec = "//tools:envs/python.txt",
)
