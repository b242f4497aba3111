//! The node as it will be in the cluster: its name, address, ranges and ports.

pub mod steps;

use std::net::IpAddr;

use ipnet::IpNet;

use crate::check::prelude::*;
use crate::model::cluster::ports::PortConfig;
use crate::model::cluster::supervisor::ServerConfig;
use crate::model::linux::network::{Interface, RouteEntry, is_global_unicast, parse_routes};
use crate::model::linux::os::Package;
use crate::model::tls::certificate;

pub const LINKS_DIRECTORY: &str = "/sys/class/net";
const IPV4_ROUTES_PATH: &str = "/proc/net/route";
const IPV6_ROUTES_PATH: &str = "/proc/net/ipv6_route";

/// For [`Context::get_node_address`] and [`Context::get_routes`].
pub fn list_address_requests() -> Vec<FactRequest> {
    [
        build_requests(FactRequest::File, [IPV4_ROUTES_PATH, IPV6_ROUTES_PATH]),
        vec![FactRequest::Interfaces],
    ]
    .concat()
}

/// For [`Context::has_already_joined`].
pub fn list_membership_requests(join: &Join) -> Vec<FactRequest> {
    let units = Distro::ALL
        .into_iter()
        .flat_map(|distro| [distro.get_unit_name(false), distro.get_unit_name(true)])
        .chain([join.unit.as_str()])
        .filter(|unit| !unit.is_empty());
    [
        build_requests(FactRequest::File, list_saved_ca_paths(join)),
        build_requests(FactRequest::Unit, units),
        vec![FactRequest::Server],
    ]
    .concat()
}

fn list_saved_ca_paths(join: &Join) -> [String; 2] {
    ["agent/server-ca.crt", "server/tls/server-ca.crt"]
        .map(|path| format!("{}/{path}", join.get_data_dir()))
}

/// The port settings of a join, overridden by the cluster's where they are known.
pub fn get_port_config(join: &Join, cluster: Option<&ServerConfig>) -> PortConfig {
    let settings = &join.settings;
    let flannel_backend = cluster
        .and_then(|config| config.flannel_backend.as_deref())
        .or(settings.get_text("flannel-backend"));
    let (default_cni, is_default_confirmed) = match join.distro {
        Distro::Rke2 if join.kind.is_rancher() => ("calico", false),
        Distro::Rke2 => ("canal", false),
        Distro::K3s => (
            flannel_backend.unwrap_or("vxlan"),
            flannel_backend.is_some() || cluster.is_some(),
        ),
    };
    let get_kubelet_port = |name, default| {
        settings
            .get_kubelet_arg(name)
            .and_then(|port| port.parse().ok())
            .unwrap_or(default)
    };
    let is_enabled = |key, in_cluster: fn(&ServerConfig) -> Option<bool>| {
        cluster
            .and_then(in_cluster)
            .unwrap_or(settings.is_enabled(key))
    };
    let pod_ranges = get_cluster_ranges(join, cluster).pods;
    PortConfig {
        distro: join.distro,
        is_server: join.is_server(),
        has_control_plane: join.control_plane,
        has_etcd: join.etcd,
        api_port: settings.get_number("https-listen-port").unwrap_or(6443),
        load_balancer_port: settings.get_number("lb-server-port").unwrap_or(6444),
        kubelet_port: get_kubelet_port("port", 10250),
        kubelet_health_port: get_kubelet_port("healthz-port", 10248),
        has_cloud_controller: !settings.is_enabled("disable-cloud-controller")
            && !settings.has("cloud-provider-name"),
        has_kube_proxy: !is_enabled("disable-kube-proxy", |config| config.disable_kube_proxy),
        has_embedded_registry: is_enabled("embedded-registry", |config| config.embedded_registry),
        has_supervisor_metrics: is_enabled("supervisor-metrics", |config| {
            config.supervisor_metrics
        }),
        has_ipv4_pods: pod_ranges.iter().any(|range| range.addr().is_ipv4()),
        has_ipv6_pods: pod_ranges.iter().any(|range| range.addr().is_ipv6()),
        cni: join.cni.as_deref().unwrap_or(default_cni).to_lowercase(),
        is_cni_known: join.cni.is_some() || is_default_confirmed,
        custom_vxlan_port: join.vxlan_port,
    }
}

fn get_cluster_ranges(join: &Join, cluster: Option<&ServerConfig>) -> ClusterRanges {
    let select_ranges = |in_cluster: fn(&ServerConfig) -> Vec<IpNet>, key, default: &str| {
        [
            cluster.map_or_default(in_cluster),
            join.settings.parse_list(key),
        ]
        .into_iter()
        .find(|ranges| !ranges.is_empty())
        .unwrap_or_else(|| vec![default.parse().expect("a constant range")])
    };
    ClusterRanges {
        pods: select_ranges(
            ServerConfig::list_pod_ranges,
            "cluster-cidr",
            DEFAULT_POD_RANGE,
        ),
        services: select_ranges(
            ServerConfig::list_service_ranges,
            "service-cidr",
            DEFAULT_SERVICE_RANGE,
        ),
        known: cluster.is_some() || !join.settings.parse_list::<IpNet>("cluster-cidr").is_empty(),
    }
}

/// The global unicast address of the interface `name`, IPv4 first.
pub fn find_interface<'a>(interfaces: &'a [Interface], name: &str) -> Option<&'a Interface> {
    interfaces
        .iter()
        .filter(|interface| interface.name == name && is_global_unicast(interface.network.addr()))
        .min_by_key(|interface| interface.network.addr().is_ipv6())
}

/// K3s then starts Tailscale itself, and takes the node's address and Flannel's interface from it.
pub fn uses_vpn(join: &Join) -> bool {
    join.settings.has("vpn-auth") || join.settings.has("vpn-auth-file")
}

pub struct ClusterRanges {
    pub pods: Vec<IpNet>,
    pub services: Vec<IpNet>,
    /// From the cluster or this node's settings, rather than the defaults.
    pub known: bool,
}

impl ClusterRanges {
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, IpNet)> {
        self.pods
            .iter()
            .map(|range| ("pod", *range))
            .chain(self.services.iter().map(|range| ("service", *range)))
    }
}

pub const DEFAULT_POD_RANGE: &str = "10.42.0.0/16";
pub const DEFAULT_SERVICE_RANGE: &str = "10.43.0.0/16";

impl Context<'_> {
    /// Skips what a template or an image cannot show.
    pub fn require_non_template(&self) -> Fact<()> {
        if self.join.kind == JoinKind::Template {
            not_applicable("it differs for each clone of a template")
        } else {
            Ok(())
        }
    }

    pub fn require_live_host(&self) -> Fact<()> {
        if self.machine.is_live {
            Ok(())
        } else {
            not_applicable("it applies only to a running machine")
        }
    }

    pub fn get_port_config(&self) -> PortConfig {
        get_port_config(self.join, self.get_server_config().ok())
    }

    pub fn get_cluster_ranges(&self) -> ClusterRanges {
        get_cluster_ranges(self.join, self.get_server_config().ok())
    }

    pub fn get_node_name(&self) -> String {
        self.join.get_node_name(&self.machine.hostname)
    }

    pub fn get_routes(&self) -> Fact<Vec<RouteEntry>> {
        Ok(parse_routes(
            self.host.kernel_file(IPV4_ROUTES_PATH)?,
            self.host.text(IPV6_ROUTES_PATH)?,
        ))
    }

    /// The interface of the preferred default route.
    pub fn get_default_interface(&self) -> Fact<Option<String>> {
        Ok(self
            .get_routes()?
            .into_iter()
            .find(|route| route.destination.prefix_len() == 0)
            .map(|route| route.interface))
    }

    /// The address that the node will register with, if one can be chosen.
    pub fn get_node_address(&self) -> Fact<Option<&Interface>> {
        let interfaces = self.host.interfaces()?;
        let settings = &self.join.settings;
        let node_ip = settings.items("node-ip").next().map(|(text, _)| text);
        let Some(configured) = node_ip.or(settings.get_text("flannel-iface")) else {
            if settings.has("node-ip") || settings.has("flannel-iface") {
                // The value is known only when the script runs.
                return Ok(None);
            }
            let default_interface = self.get_default_interface()?;
            return Ok(default_interface.and_then(|name| find_interface(interfaces, &name)));
        };
        let by_address = interfaces
            .iter()
            .find(|interface| configured.parse() == Ok(interface.network.addr()));
        Ok(by_address.or_else(|| find_interface(interfaces, configured)))
    }

    pub fn is_own_address(&self, address: IpAddr) -> bool {
        self.host.interfaces().is_ok_and(|interfaces| {
            interfaces
                .iter()
                .any(|interface| interface.network.addr() == address)
        })
    }

    /// The addresses of the cluster's servers, where they are known.
    pub fn list_peer_addresses(&self) -> Vec<IpAddr> {
        let peers = self
            .get_authenticated_info()
            .into_iter()
            .flat_map(|info| &info.peers)
            .map(|peer| peer.socket.ip());
        let rancher_servers = self
            .get_rancher_cluster()
            .into_iter()
            .flat_map(|cluster| cluster.members.iter().flatten())
            .filter(|member| member.is_server())
            .filter_map(|member| member.addresses.first().copied());
        let peers = peers.chain(rancher_servers);
        unique(peers.filter(|address| !self.is_own_address(*address)))
    }

    /// Whether the CA that this node saved is the server's. `None` when there is none, or no server to compare with.
    pub fn compare_saved_ca(&self) -> Fact<Option<bool>> {
        let saved = list_saved_ca_paths(self.join)
            .iter()
            .map(|path| Ok(certificate::parse_pem(self.host.text(path)?.as_bytes())))
            .collect::<Fact<Vec<_>>>()?
            .concat();
        let served = self
            .get_server()
            .ok()
            .filter(|server| server.supervisor.is_some())
            .map(|server| server.main_target().group_by_ca())
            .unwrap_or_default();
        if saved.is_empty() || served.is_empty() {
            return Ok(None);
        }
        Ok(Some(served.iter().any(|(ca, _)| {
            ca.store.iter().any(|der| saved.contains(der))
        })))
    }

    /// The service of this join runs, so its ports, interfaces and rules are its own.
    pub fn is_own_service_running(&self) -> bool {
        let is_active = |unit: &str| self.host.unit(unit).is_ok_and(|unit| unit.active);
        match self.join.kind {
            JoinKind::SystemAgent => {
                is_active(&self.join.unit)
                    && Distro::ALL.iter().any(|distro| {
                        is_active(distro.get_unit_name(false))
                            || is_active(distro.get_unit_name(true))
                    })
            }
            _ => is_active(&self.join.unit),
        }
    }

    pub fn has_already_joined(&self) -> bool {
        self.compare_saved_ca()
            .ok()
            .flatten()
            .unwrap_or_else(|| self.is_own_service_running())
    }

    pub fn build_install_command(&self, packages: &[Package]) -> Option<Vec<String>> {
        self.machine.os.build_install_command(packages)
    }
}
