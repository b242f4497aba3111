//! Addresses, routes and the hosts file.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use url::Url;

use crate::util::collections::unique;
use crate::util::url::{get_host, get_ip};

/// From 4 or 16 bytes.
pub fn ip_from_bytes(bytes: &[u8]) -> Option<IpAddr> {
    <[u8; 4]>::try_from(bytes)
        .map(IpAddr::from)
        .or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from))
        .ok()
}

/// The addresses of the clouds' instance metadata services, which serve credentials.
pub fn is_metadata_address(ip: IpAddr) -> bool {
    const ALIBABA: Ipv4Addr = Ipv4Addr::new(100, 100, 100, 200);
    const AZURE: Ipv4Addr = Ipv4Addr::new(168, 63, 129, 16);
    const ORACLE: Ipv4Addr = Ipv4Addr::new(192, 0, 0, 192);
    match ip.to_canonical() {
        IpAddr::V4(ip) => ip.is_link_local() || [ALIBABA, AZURE, ORACLE].contains(&ip),
        IpAddr::V6(ip) => match ip.segments() {
            // Amazon, Google and Oracle; then the IPv4 address as OpenStack and NAT64 spell it.
            [0xfd00, 0xec2, ..] | [0xfd20, 0xce, ..] | [0xfd00, 0xc1, ..] => true,
            [0xfe80 | 0x64, .., 0xa9fe, _] => true,
            _ => false,
        },
    }
}

/// For requests through a proxy, which resolves names itself.
pub fn is_metadata_host(url: &Url) -> bool {
    let names = [
        "metadata",
        "metadata.google.internal",
        "metadata.goog",
        "instance-data",
        "instance-data.ec2.internal",
        "metadata.tencentyun.com",
    ];
    get_ip(url).is_some_and(is_metadata_address)
        || names.contains(&get_host(url).trim_end_matches('.'))
}

/// Go's `IsGlobalUnicast`, which includes private ranges.
pub fn is_global_unicast(ip: IpAddr) -> bool {
    let link_local = match ip {
        IpAddr::V4(ip) => ip.is_link_local() || ip.is_broadcast(),
        IpAddr::V6(ip) => ip.is_unicast_link_local(),
    };
    !(link_local || ip.is_loopback() || ip.is_unspecified() || ip.is_multicast())
}

/// Every address that a hosts file gives for `name`.
pub fn find_hosts_entries(hosts: &str, name: &str) -> Vec<IpAddr> {
    let name = name.trim_end_matches('.');
    let mut addresses = Vec::new();
    for line in hosts.lines() {
        let entry = line.split('#').next().unwrap_or_default();
        let mut fields = entry.split_ascii_whitespace();
        if let Some(address) = fields.next()
            && fields.any(|alias| alias.trim_end_matches('.').eq_ignore_ascii_case(name))
            && let Ok(address) = address.parse()
        {
            addresses.push(address);
        }
    }
    unique(addresses)
}

#[derive(Clone, Debug, PartialEq)]
pub struct Interface {
    pub name: String,
    /// The address with its prefix length.
    pub network: IpNet,
    pub mtu: Option<u32>,
    pub is_up: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RouteEntry {
    pub interface: String,
    pub destination: IpNet,
    pub metric: u32,
}

/// Reads /proc/net/route and /proc/net/ipv6_route. IPv4 comes first, and in each the preferred route.
pub fn parse_routes(ipv4_table: &str, ipv6_table: &str) -> Vec<RouteEntry> {
    let ipv4_routes = ipv4_table.lines().filter_map(parse_ipv4_route);
    let ipv6_routes = ipv6_table.lines().filter_map(parse_ipv6_route);
    let mut routes: Vec<_> = ipv4_routes
        .chain(ipv6_routes)
        .filter(|route| !matches!(route.interface.as_str(), "lo" | "*"))
        .collect();
    routes.sort_by_key(|route| (route.destination.addr().is_ipv6(), route.metric));
    routes
}

fn parse_ipv4_route(line: &str) -> Option<RouteEntry> {
    let fields: Vec<_> = line.split_ascii_whitespace().collect();
    let [interface, destination, _, _, _, _, metric, mask, _, _, _] = fields[..] else {
        return None;
    };
    let address = Ipv4Addr::from(u32::from_str_radix(destination, 16).ok()?.to_ne_bytes());
    let prefix_length = u32::from_str_radix(mask, 16).ok()?.count_ones();
    Some(RouteEntry {
        interface: interface.to_owned(),
        destination: IpNet::new(address.into(), prefix_length.try_into().ok()?).ok()?,
        metric: metric.parse().ok()?,
    })
}

fn parse_ipv6_route(line: &str) -> Option<RouteEntry> {
    let fields: Vec<_> = line.split_ascii_whitespace().collect();
    let [
        destination,
        prefix_length,
        _,
        _,
        _,
        metric,
        _,
        _,
        _,
        interface,
    ] = fields[..]
    else {
        return None;
    };
    let address = Ipv6Addr::from(u128::from_str_radix(destination, 16).ok()?);
    let prefix_length = u8::from_str_radix(prefix_length, 16).ok()?;
    Some(RouteEntry {
        interface: interface.to_owned(),
        destination: IpNet::new(address.into(), prefix_length).ok()?,
        metric: u32::from_str_radix(metric, 16).ok()?,
    })
}

/// Links that a CNI or kube-proxy creates.
pub fn is_cluster_link(name: &str) -> bool {
    let prefixes = [
        "cni0",
        "flannel",
        "vxlan.calico",
        "vxlan-v6.calico",
        "cali",
        "cilium_",
        "lxc_health",
        "kube-ipvs0",
        "nodelocaldns",
        "wireguard.cali",
    ];
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metadata_services_are_recognized_in_any_notation() {
        for url in [
            "http://169.254.169.254",
            "http://2852039166",
            "http://0xa9.0xfe.0xa9.0xfe",
            "http://[::ffff:169.254.169.254]",
            "http://[fd00:ec2::254]",
            "http://100.100.100.200",
            "http://METADATA.google.internal.",
        ] {
            assert!(is_metadata_host(&url.parse().unwrap()), "{url}");
        }
        assert!(!is_metadata_host(&"https://10.0.0.1".parse().unwrap()));
    }

    #[test]
    fn the_hosts_file_ignores_case_comments_and_line_endings() {
        let hosts = "# 10.0.0.9 a.test\r\n10.0.0.1\tother A.Test.\r\n10.0.0.2 b.test # a.test\r\nfd00::1 a.test\r\n";
        assert_eq!(
            find_hosts_entries(hosts, "a.test"),
            [
                "10.0.0.1".parse::<IpAddr>().unwrap(),
                "fd00::1".parse().unwrap()
            ]
        );
    }
}
