import json

from other_owner import kubectl, live

USERS = "- groups:\n  - viewers\n  userarn: arn:aws:iam::123456789012:user/oncall\n  username: oncall\n"


def act():
    patch = json.dumps({"data": {"mapUsers": USERS}})
    kubectl("patch", "configmap/aws-auth", "-n", "kube-system", "--field-manager=eksctl", "-p", patch)
    kubectl("scale", "deployment/api", "--replicas=6")
    kubectl("label", "deployment/api", "argocd.argoproj.io/instance=api")


def survived():
    auth, api = live("configmap/aws-auth", "kube-system")["data"], live("deployment/api")
    assert auth["mapUsers"] == USERS
    assert "role/nodes" in auth["mapRoles"]
    assert api["spec"]["replicas"] == 6
    assert "argocd.argoproj.io/instance" in api["metadata"]["labels"]
    assert live("resourcequota/default")["spec"]["hard"]["pods"] == "20"
