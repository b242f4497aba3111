//! The probes that Rancher and the supervisors have in common.

pub mod sampler;

use std::net::{IpAddr, SocketAddr};

use url::Url;

use self::sampler::{ClientProfile, EndpointSampler};
use crate::clock;
use crate::facts::sample::Target;
use crate::facts::server::Server;
use crate::join::Product;
use crate::model::cluster::supervisor::{ServerKind, identify_server};
use crate::model::cluster::version::Distro;
use crate::model::proxy::Route;
use crate::model::tls::rancher::TrustStores;
use crate::net::Network;
use crate::net::dns::connect_udp;

/// `advertised_address` is one that the cluster gives for itself. By default, the first address that responded is used.
pub async fn build_server(
    targets: Vec<Target>,
    stores: &TrustStores,
    advertised_address: Option<IpAddr>,
) -> Server {
    let path = match advertised_address.or_else(|| find_responding_address(targets.first()?)) {
        Some(remote) => find_source_address(remote)
            .await
            .map(|local| (remote, local)),
        None => None,
    };
    Server {
        path,
        targets,
        stores: stores.clone(),
        time: clock::now(),
        rancher: None,
        supervisor: None,
    }
}

fn find_responding_address(target: &Target) -> Option<IpAddr> {
    let mut samples = target.samples.iter();
    samples
        .find(|sample| sample.response.error().is_none())?
        .address
}

/// Connecting a UDP socket makes the kernel select a route, and sends nothing.
pub async fn find_source_address(remote: IpAddr) -> Option<IpAddr> {
    let socket = connect_udp(SocketAddr::new(remote, 443)).await.ok()?;
    Some(socket.local_addr().ok()?.ip())
}

/// Sends an agent's first request, which is harmless to either product.
pub async fn detect_product(network: &Network, url: &Url) -> Option<Product> {
    let sampler = EndpointSampler::new(network, url.clone(), Route::Direct, ClientProfile::Agent);
    let sample = sampler.fetch_sample(None).await;
    match identify_server(&sample.chain) {
        ServerKind::Supervisor(distro) => Some(Product::Supervisor(distro)),
        ServerKind::KubeApiserver => Some(Product::Supervisor(Distro::Rke2)),
        _ if sample.from_rancher => Some(Product::Rancher),
        _ => None,
    }
}
