use serde_json::{Value, json};

use super::*;
use crate::check::analysis::server::testing::*;
use crate::check::testing::*;
use crate::facts::builder::FactsBuilder;

const MISMATCH: [(&str, Severity); 1] = [("mismatch", Severity::Fail)];

fn build_join(distro: Distro, cluster_config: Value) -> FactsBuilder {
    build_server_join(distro).with_authenticated_info(|info| {
        info.config = serde_json::from_value(cluster_config).unwrap()
    })
}

fn build_ipv6_service_range() -> Value {
    json!({"IP": "fd00:43::", "Mask": "//////////////////8AAA=="})
}

#[test]
fn default_settings_pass() {
    assert_passes(&CHECK, build_server_join(Distro::Rke2));
}

#[test]
fn different_range_fails() {
    assert_findings(
        &CHECK,
        build_server_join(Distro::Rke2).with_config("cluster-cidr: 10.52.0.0/16"),
        &MISMATCH,
    );
}

#[test]
fn different_kube_proxy_setting_warns() {
    assert_findings(
        &CHECK,
        build_join(Distro::Rke2, json!({"DisableKubeProxy": true})),
        &[("mismatch", Severity::Warn)],
    );
}

#[test]
fn unknown_value_is_deferred() {
    let builder = build_server_join(Distro::Rke2).with_config("cluster-cidr: \"\u{fffc}\"");
    assert_undecided(&CHECK, builder, UndecidedCause::Deferred);
}

#[test]
fn default_range_follows_the_family_of_the_detected_address() {
    let build_ipv6_cluster = || {
        build_join(
            Distro::Rke2,
            json!({"ServiceIPRanges": [build_ipv6_service_range()]}),
        )
    };
    assert_passes(
        &CHECK,
        build_ipv6_cluster().with_interfaces(&[("eth0", "2001:db8::5/64")]),
    );
    assert_findings(&CHECK, build_ipv6_cluster(), &MISMATCH);
}

#[test]
fn every_dns_address_is_compared() {
    let build_dual_stack = |second_address: &str| {
        let ranges = json!([{"IP": "10.43.0.0", "Mask": "//8AAA=="}, build_ipv6_service_range()]);
        build_join(
            Distro::Rke2,
            json!({"ServiceIPRanges": ranges, "ClusterDNSs": ["10.43.0.10", second_address]}),
        )
        .with_config("service-cidr: 10.43.0.0/16,fd00:43::/112")
    };
    assert_passes(&CHECK, build_dual_stack("fd00:43::a"));
    let output = run_check(&CHECK, build_dual_stack("fd00:43::53")).unwrap();
    assert_eq!(
        output.findings[0].variables["value"],
        "10.43.0.10,fd00:43::53"
    );
}

#[test]
fn cloud_provider_implies_a_disabled_controller_by_release() {
    let build_provider_join = |provider: &str| {
        build_join(Distro::Rke2, json!({"DisableCCM": true}))
            .with_config(&format!("cloud-provider-name: {provider}"))
    };
    for (provider, version, is_implied) in [
        ("aws", "v1.35.9", true),
        ("aws", "v1.37.4", false),
        ("harvester", "v1.36.0", true),
        ("external", "v1.36.5", false),
        ("external", "v1.36.6", true),
        ("external", "v1.37.1", false),
        ("external", "v1.38.0", true),
    ] {
        assert_findings(
            &CHECK,
            build_provider_join(provider).with_version(version),
            if is_implied { &[] } else { &MISMATCH },
        );
    }
    assert_undecided(
        &CHECK,
        build_provider_join("aws"),
        UndecidedCause::Inconclusive,
    );
}

#[test]
fn flannel_variables_must_equal_the_clusters() {
    let build_flannel_join = || {
        build_join(
            Distro::K3s,
            json!({"FlannelBackendEnv": ["K3S_FLANNEL_VXLAN_PORT=4789"]}),
        )
    };
    assert_findings(
        &CHECK,
        build_flannel_join(),
        &[("flannel-environment", Severity::Fail)],
    );
    assert_passes(&CHECK, build_flannel_join().with_version("v1.37.2"));
    let builder = build_flannel_join().with_join(|join| {
        join.stage_env.insert(
            Stage::Agent,
            [("K3S_FLANNEL_VXLAN_PORT".into(), "4789".into())].into(),
        );
    });
    assert_passes(&CHECK, builder);
}

#[test]
fn control_plane_must_have_the_clusters_cni() {
    let build_cni_join = |enabled_cni: &str, yaml: &str| {
        let mut disables = json!({"rke2-canal": true, "rke2-calico": true, "rke2-cilium": true, "rke2-flannel": true});
        disables[format!("rke2-{enabled_cni}")] = false.into();
        build_join(Distro::Rke2, json!({"Disables": disables})).with_config(yaml)
    };
    for (cluster_cni, yaml) in [("cilium", ""), ("none", ""), ("canal", "cni: none")] {
        assert_findings(
            &CHECK,
            build_cni_join(cluster_cni, yaml),
            &[("other-cni", Severity::Fail)],
        );
    }
    for (cluster_cni, yaml) in [
        ("canal", ""),
        ("cilium", "cni: [multus, cilium]"),
        ("none", "disable: [rke2-canal]"),
    ] {
        assert_passes(&CHECK, build_cni_join(cluster_cni, yaml));
    }
    assert_passes(
        &CHECK,
        build_cni_join("cilium", "").with_join(|join| join.control_plane = false),
    );
}

#[test]
fn different_default_registry_warns() {
    let build_registry_join = |yaml: &str| {
        build_join(
            Distro::Rke2,
            json!({"SystemDefaultRegistry": "registry.test"}),
        )
        .with_config(yaml)
    };
    for yaml in ["", "system-default-registry: other.test"] {
        assert_findings(
            &CHECK,
            build_registry_join(yaml),
            &[("other-registry", Severity::Warn)],
        );
    }
    for yaml in ["prime: true", "system-default-registry: registry.test"] {
        assert_passes(&CHECK, build_registry_join(yaml));
    }
}

#[test]
fn agent_with_an_external_runtime_cannot_use_the_embedded_registry() {
    let build_agent_join = |has_embedded_registry: bool| {
        build_join(
            Distro::K3s,
            json!({"EmbeddedRegistry": has_embedded_registry}),
        )
        .with_config("docker: true")
        .with_join(|join| (join.etcd, join.control_plane) = (false, false))
    };
    assert_findings(
        &CHECK,
        build_agent_join(true),
        &[("external-runtime", Severity::Fail)],
    );
    assert_passes(&CHECK, build_agent_join(false));
}
