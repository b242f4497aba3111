//! Finds the largest packet that reaches each server. A healthy path costs one connection.

use std::net::SocketAddr;

use futures_util::future::join_all;
use itertools::Itertools;

use super::hedge::hedge;
use super::server::find_source_address;
use crate::facts::mtu::{PacketSizes, PathMtu};
use crate::facts::server::Server;
use crate::facts::supervisor::PeerService;
use crate::model::http::RequestError;
use crate::net::packet_size::{MAX_PACKET_BYTES, PacketResult};
use crate::net::{MAX_IN_FLIGHT_PER_ADDRESS, Network};
use crate::timing::{PACKET_REPLY_TIMEOUT, PACKET_SEARCH_TIMEOUT};
use crate::util::url::get_port;

/// Every IPv4 host must accept a datagram of this size.
const MIN_PACKET_BYTES: u32 = 576;
const MAX_PATHS: usize = 16;

#[derive(Clone, Copy)]
pub struct Destination {
    socket: SocketAddr,
    is_cluster_node: bool,
}

/// The servers' own addresses, and those of the URL that either always responded or always stalled.
pub fn list_destinations(server: &Server) -> Vec<Destination> {
    let target = server.main_target();
    let info = server
        .supervisor
        .as_ref()
        .and_then(|supervisor| supervisor.authenticated.as_ref().ok());
    let mut sockets = Vec::new();
    for address in target.list_addresses() {
        let mut errors = target
            .samples
            .iter()
            .filter(|sample| sample.address == Some(address))
            .map(|sample| sample.response.error());
        if let Ok(None | Some(RequestError::HandshakeTimeout | RequestError::ResponseTimeout)) =
            errors.all_equal_value()
        {
            sockets.push(SocketAddr::new(address, get_port(&target.url)));
        }
    }
    for peer in info.iter().flat_map(|info| &info.peers) {
        if peer.connection.is_ok() && peer.service != PeerService::Etcd {
            sockets.push(peer.socket);
        }
    }
    let advertised = info.map_or_default(|info| info.advertised.as_slice());
    sockets
        .into_iter()
        .unique_by(SocketAddr::ip)
        .take(MAX_PATHS)
        .map(|socket| Destination {
            socket,
            is_cluster_node: advertised.iter().any(|node| node.ip() == socket.ip()),
        })
        .collect()
}

pub async fn probe_paths(network: &Network, destinations: Vec<Destination>) -> Vec<PathMtu> {
    let probe_path = async |destination: Destination| PathMtu {
        socket: destination.socket,
        is_cluster_node: destination.is_cluster_node,
        local_address: find_source_address(destination.socket.ip()).await,
        sizes: measure_sizes(network, destination.socket).await,
    };
    join_all(destinations.into_iter().map(probe_path)).await
}

async fn measure_sizes(network: &Network, socket: SocketAddr) -> Option<PacketSizes> {
    let send = |size| network.send_packet(socket, size, PACKET_REPLY_TIMEOUT);
    let is_dropped = |result: &Option<PacketResult>| result.is_some_and(|sent| !sent.has_reply);
    let (full, minimal) = hedge(send(MAX_PACKET_BYTES), send(MIN_PACKET_BYTES), is_dropped).await;
    let mut full = full?;
    if !full.has_reply {
        if !minimal??.has_reply {
            return None;
        }
        let delivered = search_largest_size(network, socket, full.packet_bytes).await;
        // The first packet may have been lost for another reason.
        full = send(MAX_PACKET_BYTES).await?;
        if !full.has_reply {
            let sent = full.packet_bytes;
            return Some(PacketSizes { sent, delivered });
        }
    }
    Some(PacketSizes {
        sent: full.packet_bytes,
        delivered: full.packet_bytes,
    })
}

/// Tries several sizes in each round, because every round waits for a timeout.
async fn search_largest_size(network: &Network, socket: SocketAddr, mut dropped: u32) -> u32 {
    let mut delivered = MIN_PACKET_BYTES;
    while delivered + 1 < dropped {
        let step = (dropped - delivered).div_ceil(MAX_IN_FLIGHT_PER_ADDRESS as u32 + 1);
        let sizes = (delivered + step..dropped).step_by(step as usize);
        let attempts = sizes.map(|size| async move {
            let result = network.send_packet(socket, size, PACKET_SEARCH_TIMEOUT);
            result.await?.has_reply.then_some(size)
        });
        let largest = join_all(attempts).await.into_iter().flatten().max();
        delivered = largest.unwrap_or(delivered);
        dropped = dropped.min(delivered + step);
    }
    delivered
}
