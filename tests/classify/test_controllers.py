"""Drift is a controller's doing only if the plan shows that controller, and it can make the change."""

import pytest

from tests.builders import plan, resource, review

NOISE, DRIFT = "noise controller", "unsure drift"


def verdict(tmp_path, kind, config, live, *others):
    (row, *_) = [
        row
        for row in review(tmp_path, plan(resource(f"{kind}.this", live, config, state=config), *others)).changes
        if row.address == f"{kind}.this"
    ]
    return f"{row.verdict} {row.cause}"


def aks(on):
    return lambda n: {
        "default_node_pool": [{"auto_scaling_enabled": on, "min_count": 1, "max_count": 9, "node_count": n}]
    }


def gke(*autoscaling):
    return lambda n: {"autoscaling": list(autoscaling), "node_count": n}


def sql(on, limit=0):
    return lambda n: {"settings": [{"disk_autoresize": on, "disk_autoresize_limit": limit, "disk_size": n}]}


def engine(on):
    return lambda version: {"auto_minor_version_upgrade": on, "engine_version": version}


@pytest.mark.parametrize(
    ("kind", "values", "config", "live", "expected"),
    [
        ("azurerm_kubernetes_cluster", aks(True), 3, 9, NOISE),
        ("azurerm_kubernetes_cluster", aks(True), 3, 10, DRIFT),
        ("azurerm_kubernetes_cluster", aks(True), 3, 0, DRIFT),
        ("azurerm_kubernetes_cluster", aks(False), 3, 9, DRIFT),
        ("google_container_node_pool", gke({"min_node_count": 0, "max_node_count": 9}), 3, 9, NOISE),
        ("google_container_node_pool", gke(), 3, 9, DRIFT),
        ("google_sql_database_instance", sql(True), 10, 100, NOISE),
        ("google_sql_database_instance", sql(True), 100, 10, DRIFT),
        ("google_sql_database_instance", sql(True, limit=50), 10, 100, DRIFT),
        ("google_sql_database_instance", sql(False), 10, 100, DRIFT),
        ("aws_db_instance", engine(True), "15.9", "15.10", NOISE),
        ("aws_db_instance", engine(True), "15.9", "15.3", DRIFT),
        ("aws_db_instance", engine(True), "15.9", "16.1", DRIFT),
        ("aws_db_instance", engine(True), "8.0.35", "8.4.3", DRIFT),
        ("aws_db_instance", engine(False), "15.9", "15.10", DRIFT),
        ("aws_elasticache_replication_group", engine("false"), "7.0", "7.1", DRIFT),
        ("scaleway_k8s_pool", lambda n: {"size": n}, 3, 5, DRIFT),
    ],
)
def test_a_switch_in_the_resource(tmp_path, kind, values, config, live, expected):
    assert verdict(tmp_path, kind, values(config), values(live)) == expected


def test_a_controller_that_the_plan_switches_off_explains_nothing(tmp_path):
    document = plan(
        resource("aws_db_instance.a", engine(True)("15.5"), engine(False)("15.4"), state=engine(True)("15.4"))
    )
    assert "noise" not in {row.verdict for row in review(tmp_path, document).changes}


TARGET = {
    "scalable_dimension": "ecs:service:DesiredCount",
    "resource_id": "service/main/web",
    "min_capacity": 1,
    "max_capacity": 8,
}
SUSPENDED = {"suspended_state": [{"dynamic_scaling_out_suspended": True}]}


@pytest.mark.parametrize(
    ("sides", "count", "expected"),
    [
        ([TARGET], 5, NOISE),
        ([TARGET], 0, DRIFT),
        ([TARGET], 9, DRIFT),
        ([TARGET | {"resource_id": "service/main/api"}], 5, DRIFT),
        ([TARGET | {"resource_id": "service/other/web"}], 5, DRIFT),
        ([TARGET | {"region": "eu-west-1"}], 5, DRIFT),
        ([TARGET | SUSPENDED], 5, DRIFT),
        ([None, TARGET], 5, DRIFT),
        ([TARGET, None], 5, DRIFT),
        ([], 5, DRIFT),
    ],
)
def test_a_scaling_target_for_the_service(tmp_path, sides, count, expected):
    service = {"name": "web", "cluster": "arn:aws:ecs:us-east-1:111122223333:cluster/main", "region": "us-east-1"}
    others = [resource("aws_appautoscaling_target.web", *sides)] if sides else []
    config, live = service | {"desired_count": 2}, service | {"desired_count": count}
    assert verdict(tmp_path, "aws_ecs_service", config, live, *others) == expected


@pytest.mark.parametrize(
    ("namespace", "kind", "expected"),
    [("a", "Deployment", NOISE), ("b", "Deployment", DRIFT), ("a", "StatefulSet", DRIFT)],
)
def test_a_pod_autoscaler_for_the_deployment(tmp_path, namespace, kind, expected):
    spec = {"min_replicas": 2, "max_replicas": 10, "scale_target_ref": [{"kind": kind, "name": "web"}]}
    scaler = resource(
        "kubernetes_horizontal_pod_autoscaler_v2.a", {"metadata": [{"namespace": namespace}], "spec": [spec]}
    )
    config, live = ({"metadata": [{"name": "web", "namespace": "a"}], "spec": [{"replicas": n}]} for n in "26")
    assert verdict(tmp_path, "kubernetes_deployment_v1", config, live, scaler) == expected


def steps(*sizes, kind="ChangeInCapacity"):
    return {"adjustment_type": kind, "step_adjustment": [{"scaling_adjustment": size} for size in sizes]}


ADDS = {"adjustment_type": "ChangeInCapacity", "scaling_adjustment": 2}
REMOVES = ADDS | {"scaling_adjustment": -1}


@pytest.mark.parametrize(
    ("policies", "sizes"),
    [
        ([ADDS], [8]),
        ([REMOVES], [0, 4]),
        ([ADDS, REMOVES], [0, 4, 8]),
        ([steps(1, 3)], [8]),
        ([steps(1, -1)], [0, 4, 8]),
        ([steps(4, 8, kind="ExactCapacity")], [4, 8]),
        ([{"adjustment_type": "ExactCapacity", "scaling_adjustment": 4}], [4]),
        ([{"target_tracking_configuration": [{"disable_scale_in": True}]}], [8]),
        ([{"target_tracking_configuration": [{"disable_scale_in": False}]}], [0, 4, 8]),
        ([{"predictive_scaling_configuration": [{"mode": "ForecastOnly"}]}], []),
    ],
)
def test_a_policy_explains_only_the_sizes_that_it_can_reach(tmp_path, policies, sizes):
    group = {"name": "web", "min_size": 0, "max_size": 20, "desired_capacity": 6}
    others = [
        resource(f"aws_autoscaling_policy.p{index}", policy | {"autoscaling_group_name": "web"})
        for index, policy in enumerate(policies)
    ]

    def is_noise(size):
        live = group | {"desired_capacity": size}
        return verdict(tmp_path / str(size), "aws_autoscaling_group", group, live, *others) == NOISE

    assert list(filter(is_noise, (0, 4, 8))) == sizes


@pytest.mark.parametrize(("count", "expected"), [(5, NOISE), (1, DRIFT)])
def test_the_policies_of_a_scaling_target_must_go_that_way(tmp_path, count, expected):
    service = {"name": "web", "cluster": "main", "desired_count": 2}
    policy = resource("aws_appautoscaling_policy.up", TARGET | {"step_scaling_policy_configuration": [steps(1)]})
    others = resource("aws_appautoscaling_target.web", TARGET), policy
    assert verdict(tmp_path, "aws_ecs_service", service, service | {"desired_count": count}, *others) == expected


@pytest.mark.parametrize(("count", "expected"), [(5, NOISE), (1, DRIFT)])
def test_other_autoscalers_that_only_add(tmp_path, count, expected):
    spec = {"max_replicas": 9, "scale_target_ref": [{"kind": "Deployment", "name": "web"}]}
    spec["behavior"] = [{"scale_down": [{"select_policy": "Disabled"}]}]
    scaler = resource("kubernetes_horizontal_pod_autoscaler_v2.a", {"spec": [spec]})
    config, live = ({"metadata": [{"name": "web"}], "spec": [{"replicas": str(size)}]} for size in (2, count))
    assert verdict(tmp_path / "a", "kubernetes_deployment_v1", config, live, scaler) == expected

    profile = {"rule": [{"scale_action": [{"direction": "Increase"}]}]}
    scaler = resource("azurerm_monitor_autoscale_setting.a", {"target_resource_id": "a", "profile": [profile]})
    config, live = ({"id": "a", "worker_count": size} for size in (2, count))
    assert verdict(tmp_path / "b", "azurerm_service_plan", config, live, scaler) == expected
