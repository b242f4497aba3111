//! Starts a fake RKE2 cluster on loopback, with one of its two servers still starting, and checks a join to it.

#[path = "../tests/support/fakes.rs"]
#[allow(dead_code, reason = "the demo needs only a part")]
mod fakes;
#[path = "../tests/support/pki.rs"]
#[allow(dead_code, reason = "the demo needs only a part")]
mod pki;
#[path = "../tests/support/server.rs"]
#[allow(dead_code, reason = "the demo needs only a part")]
mod server;

use std::process::ExitCode;

use fakes::FakeSupervisor;
use prejoin::cli;
use server::{Server, create_backend};

fn main() -> std::io::Result<ExitCode> {
    let registry = Server::bind_loopback([create_backend(&[], fakes::respond_as_registry)]);
    let cluster = FakeSupervisor::new("rke2", &pki::create_ca("rke2-server-ca@1700000000"))
        .with_config_field("SystemDefaultRegistry", registry.address.to_string());
    let balancer = Server::bind_loopback([
        cluster.create_backend(),
        cluster.clone_as_starting().create_backend(),
    ]);
    let directory = tempfile::tempdir()?;
    let config = directory.path().join("config.yaml");
    std::fs::write(
        &config,
        format!(
            "server: {}\ntoken: {}\nsystem-default-registry: {}\n",
            balancer.url(),
            cluster.format_k10_token(),
            registry.address
        ),
    )?;

    // This machine is no node, so its own checks are left out.
    let options = [
        "prejoin",
        "--role",
        "server",
        "--only",
        "join,server,tls,registry,clock.skew",
        "--skip",
        "server.peers",
        "--config",
    ];
    let status = cli::main(
        options
            .into_iter()
            .map(Into::into)
            .chain([config.into()])
            .chain(std::env::args_os().skip(1)),
    );
    // Finding the fault is the demo's success.
    Ok(if status == 1 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
