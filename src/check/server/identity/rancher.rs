//! Whether each path that a registration requests reaches Rancher.

use super::paths::check_paths;
use super::{Code, describe_redirects, format_supervisor_url};
use crate::check::analysis::server::{attach_undecided, format_url};
use crate::check::prelude::*;
use crate::facts::rancher::{
    Manifest, PublicInfo, Rancher, TunnelProbeResult, parse_script_header,
};
use crate::facts::sample::Target;
use crate::facts::server::Server;
use crate::model::http::RedirectChain;
use crate::util::url::{format_origin, is_loopback};

const FIRST_MINOR_WITHOUT_RKE1: u32 = 12;

pub fn evaluate_rancher(context: &Context, target: &Target, rancher: &Rancher) -> CheckResult {
    let server = context.get_server()?;
    let public = &rancher.public;
    let is_rancher = is_identified_as_rancher(public);
    if !is_rancher && public.setting.is_none() {
        return blocked(JoinStep::Answering);
    }
    let mut findings = Vec::new();
    if context.join.kind == JoinKind::SystemAgent && public.header.is_none() {
        findings.push(if is_rancher {
            build_path_finding(&public.script)
        } else {
            let code = Code::WrongProduct {
                url: format_supervisor_url(context.join, target),
            };
            Finding::fail(
                code,
                format!("{} does not answer as Rancher", target.authority()),
            )
        });
    }
    if is_rancher && public.health.last.status() != Some(200) {
        findings.push(build_path_finding(&public.health));
    }
    findings.extend(rancher.manifest.as_ref().and_then(check_manifest));
    if let Some(download) = &public.own_script
        && !is_at_failed_target(server, download)
    {
        findings.extend(check_script_download(download));
    }
    if let Ok(TunnelProbeResult::Redirected(url)) = &rancher.token {
        let url = format_origin(url);
        let summary = format!(
            "{} redirects to {url}, which registration does not follow",
            target.authority()
        );
        findings.push(Finding::fail(Code::Redirects { url }, summary));
    }
    findings.extend(check_server_url(public, target));
    let mut assets = rancher
        .assets
        .iter()
        .filter(|download| !is_at_failed_target(server, download));
    findings.extend(assets.find_map(|download| check_asset(context, server, download)));
    let mut undecided_part = require_manifest_response(context.join, rancher).err();
    if is_rancher
        && findings
            .iter()
            .all(|finding| finding.severity != Severity::Fail)
    {
        match check_paths(context, rancher) {
            Ok(finding) => findings.extend(finding),
            Err(reason) => undecided_part = undecided_part.or(Some(reason)),
        }
    }

    // One broken backend fails any path intermittently, and server.cacerts reports that.
    if context.is_flaky() && !findings.is_empty() {
        return blocked(JoinStep::Answering);
    }
    let version = public
        .version
        .as_ref()
        .map_or_default(|version| format!(" {}", excerpt(version)));
    if context.join.kind == JoinKind::DockerAgent
        && public.is_release_at_least(FIRST_MINOR_WITHOUT_RKE1)
    {
        let summary =
            format!("the command registers an RKE1 node, and Rancher{version} has no RKE1");
        findings.push(Finding::fail(Code::Rke1Removed, summary));
    }
    let server_url = rancher
        .other_url
        .as_ref()
        .map_or_default(|url| format!(", whose server-url is {}", format_origin(url)));
    let output = CheckOutput::new(format!("Rancher{version}{server_url}"), findings);
    attach_undecided(output, undecided_part)
}

fn is_identified_as_rancher(public: &PublicInfo) -> bool {
    public.header.is_some()
        || public.version.is_some()
        || public
            .script
            .last
            .result
            .as_ref()
            .is_ok_and(|response| response.is_from_rancher())
}

fn build_path_finding(chain: &RedirectChain) -> Finding {
    let path = excerpt(chain.last.url.path());
    if chain.is_loop() {
        return Finding::fail(Code::RedirectLoop, format!("{path} redirects in a loop"))
            .with_evidence_lines(describe_redirects(chain));
    }
    let summary = match chain.last.get_successful_response() {
        Some(response) => format!(
            "{path} is not what Rancher serves there: \"{}\"",
            response.summarize_body()
        ),
        None => format!("{path} gives {}", chain.describe_result()),
    };
    Finding::fail(Code::PathBlocked, summary)
}

fn check_manifest(manifest: &Manifest) -> Option<Finding> {
    // server.token reports an invalid token.
    if manifest.invalid_token {
        return None;
    }
    let code = match manifest.status {
        ..300 | 429 => return None,
        500.. => Code::ManifestError,
        _ => Code::PathBlocked,
    };
    Some(Finding::fail(
        code,
        format!("the import manifest gives HTTP {}", manifest.status),
    ))
}

/// The manifest is requested whenever the token is sent.
fn require_manifest_response(join: &Join, rancher: &Rancher) -> Fact<()> {
    let was_requested = join.manifest_path.is_some() && rancher.token.is_ok();
    if was_requested
        && rancher
            .manifest
            .as_ref()
            .is_none_or(|manifest| manifest.status == 429)
    {
        return undecided(
            UndecidedCause::Transient,
            "the request for the import manifest failed, or was rate limited",
        );
    }
    Ok(())
}

fn check_script_download(download: &RedirectChain) -> Option<Finding> {
    if parse_script_header(download).is_some() {
        return None;
    }
    let result = if download.last.get_successful_response().is_some() {
        "something that is no script".to_owned()
    } else if download.redirects.is_empty() && download.last.get_redirect_target().is_some() {
        "a redirect, which curl follows only with -L".to_owned()
    } else {
        download.describe_result()
    };
    Some(Finding::fail(
        Code::NoScript,
        format!("{} gives {result}", format_requested_url(download)),
    ))
}

fn check_server_url(public: &PublicInfo, target: &Target) -> Option<Finding> {
    let Some(url) = &public.header.as_ref()?.server_url else {
        return Some(Finding::warn(
            Code::ServerUrl,
            "Rancher's server-url setting is empty",
        ));
    };
    // When the command's own URL is a loopback one too, dns.pods reports it.
    if url.parse().is_ok_and(|url| is_loopback(&url)) && !is_loopback(&target.url) {
        let summary = format!(
            "Rancher's server-url setting is {}, which on a node means the node itself",
            excerpt(url)
        );
        return Some(Finding::fail(Code::ServerUrl, summary));
    }
    if url.starts_with("https://") {
        return None;
    }
    Some(Finding::fail(
        Code::ServerUrl,
        format!(
            "Rancher's server-url setting is {}, which is not HTTPS",
            excerpt(url)
        ),
    ))
}

fn check_asset(context: &Context, server: &Server, download: &RedirectChain) -> Option<Finding> {
    let problem = if let Some(error) = find_external_certificate_error(context, server, download) {
        format!("is refused: {}", excerpt(&error))
    } else if let Some(response) = download.last.get_successful_response() {
        if response.body.starts_with(b"\x7fELF") || response.body.starts_with(b"#!") {
            return None;
        }
        "gives something that is no executable, such as a web page".to_owned()
    } else {
        format!("gives {}", download.describe_result())
    };
    Some(Finding::fail(
        Code::NoAgent,
        format!("{} {problem}", format_requested_url(download)),
    ))
}

/// For a download from another host than Rancher, whose own certificate the tls checks verify.
fn find_external_certificate_error(
    context: &Context,
    server: &Server,
    download: &RedirectChain,
) -> Option<String> {
    let is_at_rancher = server
        .targets
        .iter()
        .any(|target| target.url.origin() == download.last.url.origin());
    if is_at_rancher || !download.redirects.is_empty() {
        return None;
    }
    let mut anchors = server.stores.script.to_vec();
    if let Some(ca) = context
        .get_trust_config()
        .ok()
        .and_then(|config| config.setting)
    {
        anchors.extend_from_slice(&ca.store);
    }
    download.find_certificate_error(&anchors.into(), context.get_reference_time())
}

fn format_requested_url(chain: &RedirectChain) -> String {
    format_url(&chain.redirects.first().unwrap_or(&chain.last).url)
}

/// The download is from another URL of the join, whose failure another check reports.
fn is_at_failed_target(server: &Server, download: &RedirectChain) -> bool {
    server
        .targets
        .iter()
        .skip(1)
        .filter(|target| target.url.origin() == download.last.url.origin())
        .any(|target| {
            !target.was_reached()
                || target.find_inconclusive_error().is_some()
                || (target.from_setting && target.group_by_ca().is_empty())
        })
}
