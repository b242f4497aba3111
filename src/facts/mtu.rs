//! The packet sizes that the paths to the servers carry.

use std::net::{IpAddr, SocketAddr};

#[derive(Clone, Debug)]
pub struct PathMtu {
    pub socket: SocketAddr,
    /// The cluster advertises the address, so it is not a load balancer's and the pod network uses this path.
    pub is_cluster_node: bool,
    pub local_address: Option<IpAddr>,
    /// `None` when the server replied to no packet of any size.
    pub sizes: Option<PacketSizes>,
}

/// In bytes, with the IP header.
#[derive(Clone, Copy, Debug)]
pub struct PacketSizes {
    /// What TCP sends on this path.
    pub sent: u32,
    /// The largest that got a reply.
    pub delivered: u32,
}
