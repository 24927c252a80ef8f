"""The commands of docs/cluster.md on a real API server and scheduler. The nodes have no kubelet."""

import json
import os
import secrets
import shutil

import pytest
from command import BUILD, run
from daemons import Daemons, free_ports
from documented import commands_of
from fleets import A100, H100, T4, check_fleet, groups_of, managed_node, node, node_list, record
from forge import module

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["etcd", "kube-apiserver", "kube-scheduler", "kubectl"])),
    reason="needs etcd, kube-apiserver, kube-scheduler and kubectl on PATH, or micromamba to install them",
)

NODES = [
    node("control"),
    node("t4", T4),
    node("a100", A100),
    node("a100-old-driver", A100, "470.82.01"),
    node("a100-down", A100, offered="0"),
    node("h100-old-labels", H100, "550.120", "old"),
]
POD = {"containers": [{"name": "app", "image": "app"}], "tolerations": [{"operator": "Exists"}]}


def start_control_plane(daemons):
    client, peer, port = free_ports(3)
    etcd, peers, token = f"http://127.0.0.1:{client}", f"http://127.0.0.1:{peer}", secrets.token_hex()
    (daemons.folder / "tokens").write_text(f"{token},tester,1,system:masters\n")
    daemons.call("openssl", "genrsa", "-out", "accounts.key", "2048")
    start_etcd = f"""etcd --data-dir=etcd --unsafe-no-fsync
        --listen-client-urls={etcd} --advertise-client-urls={etcd}
        --listen-peer-urls={peers} --initial-advertise-peer-urls={peers} --initial-cluster=default={peers}"""
    start_server = f"""kube-apiserver --etcd-servers={etcd} --bind-address=127.0.0.1 --secure-port={port}
        --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --cert-dir=certificates
        --token-auth-file=tokens --authorization-mode=RBAC --disable-admission-plugins=ServiceAccount
        --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key
        --service-account-issuer=test --service-cluster-ip-range=10.0.0.0/24"""
    daemons.start("etcd", *start_etcd.split())
    daemons.start("server", *start_server.split())
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "certificates/apiserver.crt"}
    configuration = {
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (daemons.folder / "kubeconfig").write_text(json.dumps(configuration))
    daemons.wait_for((daemons.folder / "certificates" / "apiserver.crt").exists)
    daemons.wait_for(
        lambda: daemons.call("kubectl", "get", "namespace", "default", check=False).returncode == 0
    )
    daemons.start(
        "scheduler", "kube-scheduler", "--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false"
    )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    (folder / "app").write_bytes(module("sm_80 compute_80"))
    env = {
        "PATH": f"{BUILD}:{os.environ['PATH']}",
        "HOME": str(folder),
        "KUBECONFIG": str(folder / "kubeconfig"),
    }
    with Daemons(folder, env) as daemons:
        start_control_plane(daemons)
        daemons.call("kubectl", "create", "-f", "-", input=node_list(*NODES))
        yield daemons


def create_pod(cluster, name, affinity, check=True, **more):
    pod = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name},
        "spec": {**POD, "affinity": affinity, **more},
    }
    return cluster.call(
        "kubectl", "create", "--validate=strict", "-f", "-", input=json.dumps(pod), check=check
    )


def nodes_allowed_by(cluster, affinity, tag):
    """Offers the scheduler one pod for each node, tied to it, and gives the nodes where it was placed."""

    def get(kind, *options):
        return json.loads(cluster.call("kubectl", "get", kind, "-o", "json", *options).stdout)["items"]

    names = [item["metadata"]["name"] for item in get("nodes")]
    for name in names:
        create_pod(cluster, f"{tag}-{name}", affinity, nodeSelector={"kubernetes.io/hostname": name})

    def decided():
        pods = [pod for pod in get("pods") if pod["metadata"]["name"].startswith(tag)]
        return all(pod["status"].get("conditions") for pod in pods) and pods

    return sorted(pod["spec"]["nodeName"] for pod in cluster.wait_for(decided) if "nodeName" in pod["spec"])


def test_pods_go_only_to_nodes_that_run_it_including_later_ones(cluster):
    cluster.call("kubectl", "create", "deployment", "app", "--image=app")
    cluster.call(
        "sh", "-ec", commands_of("cluster.md", "Keep Kubernetes pods on the nodes that can run them")
    )
    deployment = json.loads(cluster.call("kubectl", "get", "deployment", "app", "-o", "json").stdout)
    cluster.call("kubectl", "create", "-f", "-", input=node_list(node("a100-new", A100), node("t4-new", T4)))
    affinity = deployment["spec"]["template"]["spec"]["affinity"]
    assert nodes_allowed_by(cluster, affinity, "labels") == ["a100", "a100-new", "h100-old-labels"]


def test_an_affinity_from_machine_records(cluster):
    records = record("A100", A100) + record("t4", T4)
    affinity = run(
        "check", cluster.folder / "app", "--fleet", "-", "--for", "kubernetes", input=records
    ).stdout
    assert nodes_allowed_by(cluster, json.loads(affinity), "names") == ["a100"]
    wrong = create_pod(cluster, "wrong", json.loads(affinity.replace('"In"', '"Among"')), check=False)
    assert "not a valid selector operator" in wrong.stderr


def test_describe_gives_the_same_fleet_as_json(cluster):
    labels = {"cloud.google.com/gke-accelerator": "nvidia-l4", "kubernetes.io/arch": "arm64"}
    managed = managed_node(
        "gke", labels, annotations={"cloud.google.com/cuda.driver-version.full": "470.82.01"}
    )
    cluster.call("kubectl", "create", "-f", "-", input=json.dumps(managed))
    listed, described = (
        check_fleet(cluster.call("kubectl", *command.split()).stdout)
        for command in ("get nodes -o json", "describe nodes")
    )
    assert described == listed and ("8.9", "11.4", "fails", ["gke"]) in groups_of(described[0])
