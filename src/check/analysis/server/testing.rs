//! Facts that the unit tests of the server and tls checks share.

use std::rc::Rc;
use std::sync::Arc;

use crate::facts::builder::{FactsBuilder, TestCa};
use crate::facts::sample::CacertsResponse;
use crate::model::cluster::version::Distro;
use crate::model::http::RequestError;
use crate::model::proxy::Route;
use crate::model::tls::certificate::Der;
use crate::model::tls::rancher::Ca;

pub fn build_agent_join() -> FactsBuilder {
    FactsBuilder::agent(Distro::Rke2).with_supervisor(&TestCa::new("rke2-server-ca"))
}

pub fn build_server_join(distro: Distro) -> FactsBuilder {
    FactsBuilder::server(distro).with_supervisor(&TestCa::new("server-ca"))
}

pub fn build_rancher_join() -> FactsBuilder {
    build_rancher_join_with(&TestCa::new("Private CA"))
}

pub fn build_rancher_join_with(ca: &TestCa) -> FactsBuilder {
    FactsBuilder::agent(Distro::Rke2).with_rancher(ca)
}

pub fn set_all_responses(builder: FactsBuilder, response: CacertsResponse) -> FactsBuilder {
    builder.with_samples(|samples| {
        for sample in samples {
            sample.response = response.clone();
        }
    })
}

pub fn set_all_chains(builder: FactsBuilder, chain: impl Into<Arc<[Der]>>) -> FactsBuilder {
    let chain = chain.into();
    builder.with_samples(|samples| {
        for sample in samples {
            sample.chain = chain.clone();
        }
    })
}

/// Every connection fails with `error` before a certificate arrives.
pub fn fail_all_connections(builder: FactsBuilder, error: RequestError) -> FactsBuilder {
    set_all_chains(
        set_all_responses(builder, CacertsResponse::Failed(error)),
        [],
    )
    .with_server(|server| server.rancher = None)
}

/// A registration whose proxy is known only at run time.
pub fn build_computed_proxy_join() -> FactsBuilder {
    fail_all_connections(build_rancher_join(), RequestError::Local("no route".into()))
        .with_server(|server| server.targets[0].route = Route::Computed("HTTPS_PROXY".into()))
}

/// Rancher serves `pem` at /cacerts and in its setting.
pub fn set_rancher_ca(builder: FactsBuilder, pem: &str) -> FactsBuilder {
    let ca = Rc::new(Ca::parse(pem.as_bytes()).unwrap());
    set_all_responses(builder, CacertsResponse::Ca(ca.clone())).with_rancher_facts(|rancher| {
        rancher.public.served = Some(ca.clone());
        rancher.public.setting = Some(ca);
    })
}

/// `agent-tls-mode` is `system-store`.
pub fn disable_strict_mode(builder: FactsBuilder) -> FactsBuilder {
    builder.with_rancher_facts(|rancher| rancher.public.header.as_mut().unwrap().strict = false)
}
