"""The files in deploy/, put through real tools and then run under runc."""

import json
import secrets
import shutil
from pathlib import Path

import pytest
from container.runc import KILLED, LIMIT, make_container
from harness import (
    RUNFILES,
    Report,
    external,
    installed,
    require_programs,
    reserve_port,
    wait_until,
)
from musl.toolchain import for_musl

DEPLOY = RUNFILES / "deploy"

RESTRICTED = {
    "runAsNonRoot": True,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}
APP = {
    "name": "app",
    "image": "service",
    "env": [{"name": "OWN", "value": "kept"}],
    "securityContext": RESTRICTED,
}
DEPLOYMENT = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "service"},
    "spec": {
        "selector": {"matchLabels": {"app": "service"}},
        "template": {"metadata": {"labels": {"app": "service"}}, "spec": {"containers": [APP]}},
    },
}


@pytest.fixture
def container(work):
    require_programs("buildah", "runc", root=True)
    with make_container(work) as made:
        yield made


def tool(work, *command, **variables):
    result = work.run(*command, LD_PRELOAD=None, **variables)
    assert result.returncode == 0, result.stderr
    return result.stdout


def build_image(work, base_folder, containerfile):
    """Returns the root folder and the settings of the image that is built on `base_folder`."""
    store = ["--root", work.folder / "images", "--runroot", work.folder / "run"]
    buildah = [installed("buildah"), *store, "--storage-driver=vfs"]
    context = work.folder / "context"
    context.mkdir()
    shutil.copy(RUNFILES / "packaging/heldmem.tar.gz", context)
    (context / "Base").write_text("FROM scratch\nCOPY . /\nUSER 1000\n")
    build = [*buildah, "build", "--pull-never", "--isolation=chroot"]
    tool(work, *build, "-f", context / "Base", "-t", "base", base_folder)
    tool(
        work, *build, "-f", containerfile.resolve(), "--build-arg=BASE=base", "-t", "made", context
    )
    name = tool(work, *buildah, "from", "--pull-never", "made").strip()
    settings = json.loads(tool(work, *buildah, "inspect", name))["OCIv1"]["config"]
    return Path(tool(work, *buildah, "mount", name).strip()), settings


def assert_kill_is_explained(container, volume):
    assert container.run("/grower", "leak=1000").returncode == KILLED
    assert Report(volume).total("leak") > 0.7 * LIMIT


@pytest.mark.parametrize("libc", ["glibc", "musl"])
def test_the_containerfile_adds_heldmem_to_an_image_without_a_shell(work, container, libc):
    if libc == "musl":
        shutil.rmtree(container.root)
        (container.root / "lib").mkdir(parents=True)
        shutil.copy(for_musl("container/grower.c"), container.root)
        shutil.copy("/lib/ld-musl-x86_64.so.1", container.root / "lib")
    container.root, settings = build_image(work, container.root, DEPLOY / "Containerfile")
    container.user = int(settings["User"])
    container.variables = dict(line.split("=", 1) for line in settings["Env"])
    # As Docker makes a new volume: from the image's folder.
    folder = container.variables["HELDMEM_DIR"]
    volume = shutil.copytree(f"{container.root}{folder}", work.folder / "volume")
    container.binds = {folder: (volume, True)}
    assert_kill_is_explained(container, volume)


def test_compose_keeps_the_snapshots_in_a_volume(work):
    command = [external("deploy/docker-compose"), "-f", DEPLOY / "compose.yaml", "config"]
    no_daemon = f"unix://{work.folder}/none"
    project = json.loads(tool(work, *command, "--format=json", IMAGE="mine", DOCKER_HOST=no_daemon))
    app = project["services"]["app"]
    assert app["build"]["args"] == {"BASE": "mine"}
    [volume] = app["volumes"]
    assert volume["source"] in project["volumes"]
    assert f"HELDMEM_DIR={volume['target']}\n" in (DEPLOY / app["build"]["dockerfile"]).read_text()


@pytest.fixture
def kubectl(work):
    """For a real API server on loopback, which has no nodes."""
    require_programs("buildah", "busybox", "openssl", "runc", root=True)
    port, store, peer = reserve_port(), *(f"http://127.0.0.1:{reserve_port()}" for _ in range(2))
    token, key = secrets.token_hex(), work.folder / "key"
    (work.folder / "tokens").write_text(f"{token},test,1,system:masters\n")
    tool(work, installed("openssl"), "ecparam", "-genkey", "-name", "prime256v1", "-out", key)
    with (work.folder / "log").open("w") as log:
        quiet = {"options": {"stdout": log, "stderr": log}, "LD_PRELOAD": None}
        work.start(
            external("deploy/etcd"),
            f"--listen-client-urls={store}",
            f"--advertise-client-urls={store}",
            f"--listen-peer-urls={peer}",
            "--election-timeout=100",
            "--heartbeat-interval=10",
            **quiet,
        )
        server = work.start(
            external("deploy/kube-apiserver"),
            f"--etcd-servers={store}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={port}",
            "--endpoint-reconciler-type=none",
            "--cert-dir=certificates",
            "--token-auth-file=tokens",
            "--service-account-issuer=test",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--disable-admission-plugins=ServiceAccount",
            **quiet,
        )

    def run(*arguments, given=None):
        (work.folder / "given.json").write_text(json.dumps(given))
        return work.run(
            external("deploy/kubectl"),
            f"--server=https://127.0.0.1:{port}",
            f"--token={token}",
            "--certificate-authority=certificates/apiserver.crt",
            "--warnings-as-errors",
            *arguments,
            *(["-f", "given.json"] if given else []),
            LD_PRELOAD=None,
        )

    def restrict():
        assert server.poll() is None, (work.folder / "log").read_text()
        labels = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")]
        return run("label", "namespace", "default", *labels).returncode == 0

    wait_until(restrict, "the API server")
    return run


def test_the_kubernetes_patch(work, kubectl, container):
    assert kubectl("create", given=DEPLOYMENT).stderr == ""
    patch = ["patch", "deployment", "service", "--patch-file", DEPLOY / "kubernetes/patch.yaml"]
    patched = kubectl(*patch, "-o", "json")
    assert patched.stderr == ""
    spec = json.loads(patched.stdout)["spec"]["template"]["spec"]
    [init], [app] = spec["initContainers"], spec["containers"]
    assert app["image"] == "service" and APP["env"][0] in app["env"]

    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod"}, "spec": spec}
    assert kubectl("create", "--dry-run=server", given=pod).stderr == ""
    del init["securityContext"]
    assert "violates PodSecurity" in kubectl("create", "--dry-run=server", given=pod).stderr

    # What a kubelet would do with that pod.
    volumes = {volume["name"]: work.folder / volume["name"] for volume in spec["volumes"]}
    for folder in volumes.values():
        folder.mkdir()
        folder.chmod(0o777)

    def become(part):
        container.variables = {"PATH": "/bin"} | {
            v["name"]: v["value"] for v in part.get("env", [])
        }
        container.binds = {
            mount["mountPath"]: (volumes[mount["name"]], not mount.get("readOnly"))
            for mount in part["volumeMounts"]
        }

    base = work.folder / "busybox"
    (base / "bin").mkdir(parents=True)
    shutil.copy(installed("busybox"), base / "bin/cp")
    own_root = container.root
    container.root, settings = build_image(work, base, DEPLOY / "kubernetes/Containerfile")
    container.user = int(settings["User"].split(":")[0])
    become(init)
    # It may be run again over what it left.
    for _ in range(2):
        result = container.run(*init["command"])
        assert (result.returncode, result.stderr) == (0, "")

    container.root, container.user = own_root, 1000
    become(app)
    assert_kill_is_explained(container, volumes["heldmem-snapshots"])
