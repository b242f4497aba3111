//! The ports that a node listens on, and those that its peers must reach.

use std::fmt;

use super::version::Distro;

const WIREGUARD_IPV4_PORT: u16 = 51820;
const WIREGUARD_IPV6_PORT: u16 = 51821;
const LINUX_VXLAN_PORT: u16 = 8472;
const IANA_VXLAN_PORT: u16 = 4789;
pub const VXLAN_PORTS: [u16; 2] = [LINUX_VXLAN_PORT, IANA_VXLAN_PORT];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Protocol {
    Tcp,
    Udp,
}

impl Protocol {
    pub fn number(self) -> u8 {
        match self {
            Self::Tcp => 6,
            Self::Udp => 17,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Tcp => "tcp",
            Self::Udp => "udp",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum PortPurpose {
    #[strum(to_string = "kubelet")]
    Kubelet,
    #[strum(to_string = "kubelet health")]
    KubeletHealth,
    #[strum(to_string = "containerd streaming")]
    ContainerdStreaming,
    #[strum(to_string = "kube-proxy")]
    KubeProxy,
    #[strum(to_string = "local load balancer")]
    LocalLoadBalancer,
    #[strum(to_string = "supervisor")]
    Supervisor,
    #[strum(to_string = "API server")]
    ApiServer,
    /// K3s's kube-apiserver, behind the supervisor's port.
    #[strum(to_string = "API server")]
    InternalApiServer,
    #[strum(to_string = "controller manager")]
    ControllerManager,
    #[strum(to_string = "cloud controller")]
    CloudController,
    #[strum(to_string = "scheduler")]
    Scheduler,
    #[strum(to_string = "etcd clients")]
    EtcdClients,
    #[strum(to_string = "etcd peers")]
    EtcdPeers,
    #[strum(to_string = "etcd metrics")]
    EtcdMetrics,
    #[strum(to_string = "etcd HTTP")]
    EtcdHttp,
    #[strum(to_string = "embedded registry")]
    EmbeddedRegistry,
    #[strum(to_string = "VXLAN overlay")]
    Vxlan,
    #[strum(to_string = "WireGuard overlay")]
    WireGuard,
    #[strum(to_string = "Flannel health")]
    FlannelHealth,
    #[strum(to_string = "Calico Felix health")]
    FelixHealth,
    #[strum(to_string = "Calico Typha")]
    Typha,
    #[strum(to_string = "Cilium health")]
    CiliumHealth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Port {
    pub number: u16,
    pub purpose: PortPurpose,
}

impl Port {
    pub fn is_overlay(self) -> bool {
        matches!(self.purpose, PortPurpose::Vxlan | PortPurpose::WireGuard)
    }

    pub fn protocol(self) -> Protocol {
        if self.is_overlay() {
            Protocol::Udp
        } else {
            Protocol::Tcp
        }
    }

    /// Such a port does not conflict with a listener on another address.
    pub fn is_loopback_only(self) -> bool {
        use PortPurpose::*;
        matches!(
            self.purpose,
            KubeletHealth
                | ContainerdStreaming
                | KubeProxy
                | LocalLoadBalancer
                | InternalApiServer
                | ControllerManager
                | CloudController
                | Scheduler
                | EtcdMetrics
                | EtcdHttp
                | FelixHealth
        )
    }

    pub fn is_used_by_peers(self) -> bool {
        !self.is_loopback_only() && self.purpose != PortPurpose::FlannelHealth
    }

    /// Such as `8472/udp`.
    pub fn format_spec(self) -> String {
        format!("{}/{}", self.number, self.protocol().name())
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", self.format_spec(), self.purpose)
    }
}

/// The settings that decide which ports are used.
#[derive(Clone, Debug)]
pub struct PortConfig {
    pub distro: Distro,
    pub is_server: bool,
    pub has_control_plane: bool,
    pub has_etcd: bool,
    pub api_port: u16,
    pub load_balancer_port: u16,
    pub kubelet_port: u16,
    /// 0 disables it.
    pub kubelet_health_port: u16,
    pub has_cloud_controller: bool,
    pub has_kube_proxy: bool,
    pub has_embedded_registry: bool,
    pub has_supervisor_metrics: bool,
    pub has_ipv4_pods: bool,
    pub has_ipv6_pods: bool,
    /// An RKE2 CNI, or a K3s Flannel backend.
    pub cni: String,
    /// False when `cni` is only the default.
    pub is_cni_known: bool,
    /// Replaces the default port of K3s's `vxlan` backend.
    pub custom_vxlan_port: Option<u16>,
}

impl PortConfig {
    pub fn list_ports(&self) -> Vec<Port> {
        use PortPurpose::*;
        let is_rke2 = self.distro == Distro::Rke2;
        let mut ports = Vec::new();
        let mut add = |number, purpose| ports.push(Port { number, purpose });

        add(self.kubelet_port, Kubelet);
        if self.kubelet_health_port != 0 {
            add(self.kubelet_health_port, KubeletHealth);
        }
        add(10010, ContainerdStreaming);
        if self.has_kube_proxy {
            add(10249, KubeProxy);
            add(10256, KubeProxy);
        }
        if !self.is_server {
            add(self.load_balancer_port, LocalLoadBalancer);
            if is_rke2 {
                add(self.load_balancer_port.saturating_sub(1), LocalLoadBalancer);
            }
        } else if !is_rke2 {
            add(self.api_port.saturating_add(1), InternalApiServer);
        }
        if self.is_server || self.has_embedded_registry || self.has_supervisor_metrics {
            add(
                if is_rke2 {
                    self.distro.get_join_port()
                } else {
                    self.api_port
                },
                Supervisor,
            );
        }
        if self.has_control_plane {
            if is_rke2 {
                add(self.api_port, ApiServer);
            }
            add(10257, ControllerManager);
            if self.has_cloud_controller {
                add(10258, CloudController);
            }
            add(10259, Scheduler);
        }
        if self.has_etcd {
            add(2379, EtcdClients);
            add(2380, EtcdPeers);
            add(2381, EtcdMetrics);
            add(2382, EtcdHttp);
        }
        if self.has_embedded_registry {
            add(5001, EmbeddedRegistry);
        }
        ports.extend(self.list_cni_ports());
        ports
    }

    fn list_cni_ports(&self) -> Vec<Port> {
        use PortPurpose::*;
        let mut ports = Vec::new();
        let mut add = |number, purpose| ports.push(Port { number, purpose });
        if let Some(number) = self.vxlan_port() {
            add(number, Vxlan);
        }
        match self.cni.as_str() {
            "wireguard-native" => {
                if self.has_ipv4_pods {
                    add(WIREGUARD_IPV4_PORT, WireGuard);
                }
                if self.has_ipv6_pods {
                    add(WIREGUARD_IPV6_PORT, WireGuard);
                }
            }
            "canal" | "flannel" if self.distro == Distro::Rke2 => add(8081, FlannelHealth),
            "calico" => add(5473, Typha),
            "cilium" => add(4240, CiliumHealth),
            _ => {}
        }
        if self.has_calico() {
            add(9099, FelixHealth);
        }
        ports
    }

    /// Canal's pods get their interfaces from Calico too.
    pub fn has_calico(&self) -> bool {
        matches!(self.cni.as_str(), "canal" | "calico")
    }

    pub fn vxlan_port(&self) -> Option<u16> {
        match (self.distro, self.cni.as_str()) {
            (Distro::K3s, "vxlan" | "flannel") => self.custom_vxlan_port.or(Some(LINUX_VXLAN_PORT)),
            (_, "calico") | (Distro::Rke2, "flannel") => Some(IANA_VXLAN_PORT),
            (_, "canal" | "cilium" | "vxlan") => Some(LINUX_VXLAN_PORT),
            _ => None,
        }
    }
}
