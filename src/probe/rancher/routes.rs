//! The URL and route by which each stage of a registration reaches Rancher.

use url::Url;

use crate::join::{Join, JoinKind};
use crate::model::proxy::{self, ProxyRules, Route};
use crate::model::tls::rancher::Stage;
use crate::probe::collector::Collector;
use crate::probe::server::sampler::{ClientProfile, EndpointSampler};
use crate::util::url::format_origin;

pub struct StageRoute {
    pub stage: Stage,
    pub url: Url,
    pub route: Route,
}

impl StageRoute {
    pub fn is_sampled_by(&self, sampler: &EndpointSampler) -> bool {
        sampler.url == self.url && sampler.route == self.route
    }
}

/// The stage that uses the token.
pub fn get_main_stage(kind: JoinKind) -> Stage {
    match kind {
        JoinKind::Import => Stage::FirstFetch,
        JoinKind::DockerAgent => Stage::Pod,
        _ => Stage::Script,
    }
}

pub fn get_origin_url(url: &Url) -> Option<Url> {
    format_origin(url).parse().ok()
}

/// The first route is that of the main stage to `join_url`. `setting_url` is Rancher's `server-url`.
pub async fn list_stage_routes(
    collector: &Collector<'_>,
    join_url: &Url,
    setting_url: &Url,
) -> Vec<StageRoute> {
    let mut routes = Vec::new();
    for (stage, url) in list_stage_urls(collector.join, join_url, setting_url) {
        let route = select_stage_route(collector, stage, &url).await;
        routes.push(StageRoute { stage, url, route });
    }
    routes
}

fn list_stage_urls(join: &Join, join_url: &Url, setting_url: &Url) -> Vec<(Stage, Url)> {
    let mut urls = vec![(get_main_stage(join.kind), join_url.clone())];
    if matches!(join.kind, JoinKind::Import | JoinKind::DockerAgent) {
        urls.push((Stage::Pod, setting_url.clone()));
        return urls;
    }
    urls.extend(
        [Stage::Script, Stage::Agent, Stage::Pod].map(|stage| (stage, setting_url.clone())),
    );
    if let Some(fetch) = &join.fetch
        && fetch.url.scheme() == "https"
        && let Some(url) = get_origin_url(&fetch.url)
    {
        urls.push((Stage::FirstFetch, url));
    }
    urls
}

async fn select_stage_route(collector: &Collector<'_>, stage: Stage, url: &Url) -> Route {
    let join = collector.join;
    // An imported cluster's own route cannot be observed from a workstation.
    let stage = if join.kind == JoinKind::Import {
        Stage::FirstFetch
    } else {
        stage
    };
    let env = join.get_env(stage);
    let uses_kubectl = join
        .fetch
        .as_ref()
        .is_some_and(|fetch| fetch.program == "kubectl");
    let rules = match stage {
        Stage::FirstFetch if !uses_kubectl => ProxyRules::Curl {
            knows_cidr: collector.curl_supports_cidr(env, url).await,
        },
        Stage::Script => collector.select_script_rules(url).await,
        _ => ProxyRules::Go,
    };
    proxy::select_route(rules, env, url)
}

/// One sampler for each distinct URL and route that no sampler in `existing` has.
pub fn create_samplers<'a>(
    collector: &Collector<'a>,
    routes: &[StageRoute],
    existing: &[EndpointSampler<'a>],
) -> Vec<EndpointSampler<'a>> {
    let mut samplers = Vec::new();
    for route in routes {
        if !existing
            .iter()
            .chain(&samplers)
            .any(|sampler| route.is_sampled_by(sampler))
        {
            samplers.push(EndpointSampler::new(
                collector.net,
                route.url.clone(),
                route.route.clone(),
                ClientProfile::Rancher,
            ));
        }
    }
    samplers
}
