//! Which resolver pods get, and whether Rancher's name resolves through it.

use crate::check::prelude::*;
use crate::facts::dns::{NameLookups, list_pod_resolv_conf_paths, select_pod_resolv_conf};
use crate::facts::rancher::PodLookup;
use crate::model::dns::{LookupResult, ResolvConf};
use crate::model::proxy::Route;
use crate::model::tls::rancher::Stage;
use crate::util::url::{format_origin, is_loopback};

pub const CHECK: Check = check!("dns.pods", Scope::Join, Code, list_required_facts, evaluate);

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    UnknownToPods { name: String, address: String },
    SearchWildcard { name: String },
    UnresolvedBehindProxy { name: String },
    PublicFallback,
    LoopbackServer,
    BadResolvConf { path: String },
}

fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    let mut requests = build_requests(FactRequest::File, list_pod_resolv_conf_paths(join));
    requests.push(FactRequest::Server);
    requests
}

fn evaluate(context: &Context) -> CheckResult {
    context.require_non_template()?;
    if let Some(path) = context.join.settings.get_text("resolv-conf")
        && let Some(finding) = validate_resolv_conf(context, path)?
    {
        return Ok(finding.into());
    }
    if let Some(finding) = check_loopback_server(context) {
        return Ok(finding.into());
    }
    let config = select_pod_resolv_conf(context.join, |path| {
        context.host.text(path).unwrap_or_default().to_owned()
    });
    let lookups = find_pod_lookups(context);
    let Some(config) = config else {
        if context.join.kind == JoinKind::Import {
            return not_applicable("this workstation's resolver is not the cluster's");
        }
        let summary = "resolv.conf has no nameserver that pods can reach, so they get 8.8.8.8";
        let evidence = lookups
            .filter(|lookups| !lookups.resolved.addresses().is_empty())
            .map(|lookups| {
                format!(
                    "the cluster agent's pod must resolve {} there",
                    lookups.name
                )
            });
        return Ok(Finding::warn(Code::PublicFallback, summary)
            .with_evidence_lines(evidence)
            .into());
    };
    let servers = format_list(&config.servers);
    if let Some(finding) = check_proxied_pod_lookup(context) {
        return Ok(finding
            .with_evidence(format!("pods query {servers}"))
            .into());
    }
    let Some(
        lookups @ NameLookups {
            in_pod: Some((matched_name, pod_result)),
            ..
        },
    ) = lookups
    else {
        return Ok(CheckOutput::pass(format!("pods will query {servers}")));
    };
    let evidence = [
        format!("on this node: {}", lookups.resolved),
        format!("in a pod, querying {servers}: {pod_result}"),
    ];
    let finding = compare_with_node(lookups, matched_name.trim_end_matches('.'), pod_result)?;
    let summary = format!("a pod resolves {} to {pod_result}", lookups.name);
    Ok(CheckOutput::new(
        summary,
        finding.map(|finding| finding.with_evidence_lines(evidence)),
    ))
}

/// Rancher builds its commands from `server-url`, which is also the URL that the cluster agent's pod gets.
fn check_loopback_server(context: &Context) -> Option<Finding> {
    let url = context.join.server.as_ref().ok()?;
    if !context.join.kind.is_rancher() || !is_loopback(url) {
        return None;
    }
    let header = context
        .get_rancher()
        .ok()
        .and_then(|rancher| rancher.public.header.as_ref());
    let setting = header.and_then(|header| header.server_url.as_ref()?.parse().ok());
    let origin = format_origin(setting.as_ref().unwrap_or(url));
    match setting {
        // The command goes through a tunnel on this node.
        Some(setting) if !is_loopback(&setting) => None,
        Some(_) => Some(Finding::fail(
            Code::LoopbackServer,
            format!(
                "Rancher's server-url setting is {origin}, which in a pod means the pod itself"
            ),
        )),
        None => Some(Finding::warn(
            Code::LoopbackServer,
            format!(
                "the command names {origin}, so Rancher's server-url setting is probably a loopback URL"
            ),
        )),
    }
}

fn check_proxied_pod_lookup(context: &Context) -> Option<Finding> {
    let PodLookup { name, result } = context.get_rancher().ok()?.proxied_pod_lookup.as_ref()?;
    if !result.addresses().is_empty() {
        return None;
    }
    Some(Finding::warn(
        Code::UnresolvedBehindProxy { name: name.clone() },
        format!("a pod cannot resolve {name}: {result}"),
    ))
}

fn validate_resolv_conf(context: &Context, path: &str) -> Fact<Option<Finding>> {
    let (code, label) = (
        Code::BadResolvConf {
            path: path.to_owned(),
        },
        excerpt(path),
    );
    if context.join.effects.creates_file(path) {
        return undecided(
            UndecidedCause::Deferred,
            format!("the script creates {label}"),
        );
    }
    let Some(text) = context.host.file(path)? else {
        return Ok(Some(Finding::fail(
            code,
            format!("resolv-conf names {label}, which does not exist"),
        )));
    };
    if ResolvConf::parse(text).servers.is_empty() {
        return Ok(Some(Finding::warn(
            code,
            format!("{label} names no nameserver"),
        )));
    }
    Ok(None)
}

/// `matched_name` is the candidate, with any search domain, at which the pod's lookup ends.
fn compare_with_node(
    lookups: &NameLookups,
    matched_name: &str,
    pod_result: &LookupResult,
) -> Fact<Option<Finding>> {
    let (name, node_addresses) = (&lookups.name, lookups.resolved.addresses());
    let Some(address) = node_addresses.first() else {
        return blocked(JoinStep::Connecting);
    };
    if pod_result
        .addresses()
        .iter()
        .any(|address| node_addresses.contains(address))
    {
        return Ok(None);
    }
    let (is_resolved_in_pod, is_in_hosts) = (
        !pod_result.addresses().is_empty(),
        !lookups.in_hosts.is_empty(),
    );
    if is_resolved_in_pod && matched_name != name {
        let summary =
            format!("in a pod, {name} is first tried as {matched_name}, which is {pod_result}");
        return Ok(Some(Finding::warn(
            Code::SearchWildcard { name: name.clone() },
            summary,
        )));
    }
    let summary = match (is_resolved_in_pod, is_in_hosts) {
        (false, false) => format!("a pod cannot resolve {name}: {pod_result}"),
        (false, true) => {
            format!("only /etc/hosts lists {name}, and the cluster agent's pod does not read it")
        }
        (true, true) => {
            format!("/etc/hosts overrides {name}, and a pod gets {pod_result} from DNS")
        }
        (true, false) => return Ok(None),
    };
    let code = Code::UnknownToPods {
        name: name.clone(),
        address: address.to_string(),
    };
    Ok(Some(Finding::warn(code, summary)))
}

/// The lookups of the name that the cluster agent's pod resolves.
fn find_pod_lookups<'a>(context: &Context<'a>) -> Option<&'a NameLookups> {
    let targets = &context.get_server().ok()?.targets;
    let target = targets
        .iter()
        .rfind(|target| target.stages.contains(&Stage::Pod) && target.route == Route::Direct)?;
    context
        .get_names()
        .ok()?
        .iter()
        .find(|lookups| lookups.name == target.name())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{assert_findings, assert_passes};
    use crate::facts::builder::{FactsBuilder, SERVER_NAME, TestCa};

    fn build_with_pod_result(matched_name: String, result: LookupResult) -> FactsBuilder {
        FactsBuilder::agent(Distro::Rke2)
            .with_rancher(&TestCa::new("ca"))
            .with_lookups(|lookups| lookups.in_pod = Some((matched_name, result)))
    }

    #[test]
    fn a_name_that_pods_resolve_passes() {
        assert_passes(
            &CHECK,
            FactsBuilder::agent(Distro::Rke2).with_rancher(&TestCa::new("ca")),
        );
    }

    #[test]
    fn a_name_that_only_the_node_resolves_warns() {
        let builder = build_with_pod_result(format!("{SERVER_NAME}."), LookupResult::NxDomain);
        assert_findings(&CHECK, builder, &[("unknown-to-pods", Severity::Warn)]);
    }

    #[test]
    fn a_required_lookup_that_fails_behind_a_proxy_warns() {
        let lookup = PodLookup {
            name: SERVER_NAME.into(),
            result: LookupResult::NxDomain,
        };
        let builder = FactsBuilder::agent(Distro::Rke2)
            .with_rancher(&TestCa::new("ca"))
            .with_rancher_facts(|rancher| rancher.proxied_pod_lookup = Some(lookup));
        assert_findings(
            &CHECK,
            builder,
            &[("unresolved-behind-proxy", Severity::Warn)],
        );
    }

    #[test]
    fn a_wildcard_under_a_search_domain_warns() {
        let result = LookupResult::Addresses(vec![[192, 0, 2, 99].into()]);
        let builder = build_with_pod_result(format!("{SERVER_NAME}.corp.test."), result);
        assert_findings(&CHECK, builder, &[("search-wildcard", Severity::Warn)]);
    }

    #[test]
    fn a_loopback_nameserver_gives_pods_the_public_one() {
        let builder =
            FactsBuilder::agent(Distro::K3s).with_file("/etc/resolv.conf", "nameserver 127.0.0.1");
        assert_findings(&CHECK, builder, &[("public-fallback", Severity::Warn)]);
    }

    #[test]
    fn the_resolv_conf_setting_must_name_a_file_with_a_nameserver() {
        let build_agent =
            || FactsBuilder::agent(Distro::K3s).with_config("resolv-conf: /pods.conf");
        assert_findings(
            &CHECK,
            build_agent(),
            &[("bad-resolv-conf", Severity::Fail)],
        );
        assert_findings(
            &CHECK,
            build_agent().with_file("/pods.conf", "search a"),
            &[("bad-resolv-conf", Severity::Warn)],
        );
        assert_passes(
            &CHECK,
            build_agent().with_file("/pods.conf", "nameserver 192.0.2.2"),
        );
    }

    #[test]
    fn loopback_url_of_rancher_fails_unless_it_is_a_tunnel() {
        let build_join = |server_url: Option<&str>| {
            FactsBuilder::agent(Distro::Rke2)
                .with_rancher(&crate::facts::builder::TestCa::new("ca"))
                .with_join(|join| join.server = Ok("https://localhost:8443".parse().unwrap()))
                .with_rancher_facts(|rancher| {
                    rancher.public.header.as_mut().unwrap().server_url =
                        server_url.map(str::to_owned);
                })
        };
        let loopback = build_join(Some("https://127.0.0.1:8443"));
        assert_findings(&CHECK, loopback, &[("loopback-server", Severity::Fail)]);
        assert_findings(
            &CHECK,
            build_join(None),
            &[("loopback-server", Severity::Warn)],
        );
        assert_findings(&CHECK, build_join(Some("https://rancher.test")), &[]);
    }
}
