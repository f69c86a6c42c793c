workspace(name = "heldmem")

load("//third_party:environments.bzl", "conda_environment", "debian_environment")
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

# The command carries this glibc with it, so that it runs in an image that has none.
[
    conda_environment(
        name = "own_glibc_" + cpu,
        build_file = "//third_party:own_glibc.BUILD",
        files = {"sysroot": cpu + "-conda-linux-gnu/sysroot"},
        spec = "//tools:envs/{}.txt".format(spec),
    )
    for cpu, spec in [
        ("x86_64", "glibc2.39"),
        ("aarch64", "aarch64-glibc2.39"),
    ]
]

# These are installed only under --config=aarch64.

conda_environment(
    name = "aarch64",
    build_file = "//third_party:aarch64.BUILD",
    files = {
        "bin": "bin",
        "lib": "lib/gcc/aarch64-conda-linux-gnu/14.3.0",
    },
    spec = "//tools:envs/aarch64.txt",
)

conda_environment(
    name = "aarch64_upb",
    files = {"libupb.a": "lib/libupb.a"},
    spec = "//tools:envs/aarch64-upb.txt",
)

debian_environment(
    name = "aarch64_debian",
    build_file = "//third_party:aarch64_debian.BUILD",
    files = {
        "include": "usr/include",
        "lib": "usr/lib/aarch64-linux-gnu",
    },
    spec = "//tools:envs/aarch64-debian.txt",
)

debian_environment(
    name = "aarch64_elfutils",
    files = {name: "usr/lib/aarch64-linux-gnu/" + name for name in [
        "libdw.a",
        "libelf.a",
    ]},
    spec = "//tools:envs/aarch64-elfutils.txt",
)

debian_environment(
    name = "qemu_user",
    files = {"qemu-aarch64": "usr/bin/qemu-aarch64"},
    spec = "//tools:envs/qemu-user.txt",
)

[
    debian_environment(
        name = name.replace("-", "_"),
        files = {"mark": ".complete"},
        spec = "//tools:envs/{}.txt".format(name),
    )
    for name in [
        "aarch64-machine",
        "aarch64-machine-wide",
        "linux-source",
    ]
]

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
        ("geckodriver", "bin/geckodriver"),
        ("go", "go/bin/go"),
        ("ruby", "bin/ruby"),
        ("rust", "bin/rustc"),
        ("zig", "bin/zig"),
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
