//! Whether the RKE2 or K3s installer can get its script, release and packages.

mod checksums;

use crate::check::analysis::server::format_url;
use crate::check::prelude::*;
use crate::facts::download::{Download, DownloadKind, get_mirror_url, is_offline};
use crate::model::cluster::version::K3S_BIN_DIRECTORIES;
use crate::model::http::RequestError;
use crate::model::proxy::Route;
use crate::util::url::get_host;

pub const CHECK: Check = check!(
    "install.source",
    Scope::Join,
    Code,
    list_required_facts,
    evaluate
);

/// As the release artifacts spell them.
const ARCHITECTURES: [&str; 4] = ["amd64", "arm64", "arm", "s390x"];

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    Unreachable {
        source: String,
        proxied: bool,
        prefix: String,
    },
    Untrusted,
    Refused {
        source: String,
    },
    NoSuchRelease {
        prefix: String,
    },
    NoLocalFile {
        path: String,
    },
    ChecksumMismatch {
        path: String,
    },
    NoChecksum {
        path: String,
    },
    MirrorIgnored,
}

fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    let mut requests = vec![FactRequest::Downloads];
    if !join.runs_installer {
        return requests;
    }
    requests.push(FactRequest::Server);
    if is_offline(join) {
        let [default_directory, _] = K3S_BIN_DIRECTORIES;
        requests.push(FactRequest::Artifacts);
        requests.push(FactRequest::Disk(default_directory.into()));
        for (directory, architecture) in itertools::iproduct!(K3S_BIN_DIRECTORIES, ARCHITECTURES) {
            requests.extend(build_requests(
                FactRequest::Entry,
                list_local_files(join, architecture, directory),
            ));
        }
    }
    requests
}

fn evaluate(context: &Context) -> CheckResult {
    let (join, downloads) = (context.join, context.get_downloads()?);
    let mut parts = Vec::new();
    let mut reported = Vec::new();
    for download in downloads {
        match evaluate_download(context, download) {
            Ok(Some(finding)) => {
                let key = (get_host(&download.chain.last.url), finding.code.clone());
                if !reported.contains(&key) {
                    reported.push(key);
                    parts.push(Ok(vec![finding]));
                }
            }
            Ok(None) => {}
            Err(reason) => parts.push(Err(reason)),
        }
    }
    if join.get_install_variable("MIRROR") == Some("cn") && get_mirror_url(join).is_none() {
        parts.push(Ok(vec![Finding::warn(
            Code::MirrorIgnored,
            "the standard script ignores the mirror variable",
        )]));
    }
    let summary = if is_offline(join) {
        parts.push(evaluate_local_files(context));
        parts.push(checksums::evaluate_checksums(context));
        match context.get_artifacts() {
            Ok(artifacts) if !artifacts.is_empty() => {
                "the local artifacts match their checksums".to_owned()
            }
            _ => "the local artifacts exist".to_owned(),
        }
    } else {
        let hosts = downloads
            .iter()
            .flat_map(|download| download.chain.hops())
            .map(|hop| get_host(&hop.url));
        format!("downloads work from {}", format_list(unique(hosts)))
    };
    let output = combine_results(summary, parts)?;
    let has_proxy_error = downloads.iter().any(|download| {
        download
            .chain
            .last
            .result
            .as_ref()
            .is_err_and(RequestError::is_proxy_error)
    });
    if has_proxy_error && output.findings.is_empty() {
        return blocked(JoinStep::Connecting);
    }
    Ok(output)
}

/// What an offline install reads.
fn list_local_files(join: &Join, architecture: &str, k3s_directory: &str) -> Vec<String> {
    match (join.distro, join.get_install_variable("ARTIFACT_PATH")) {
        (Distro::Rke2, Some(directory)) => {
            vec![
                format!("{directory}/sha256sum-{architecture}.txt"),
                format!("{directory}/rke2.linux-{architecture}.tar.gz"),
            ]
        }
        (Distro::Rke2, None) => Vec::new(),
        (Distro::K3s, _) => vec![format!(
            "{}/k3s",
            join.get_install_variable("BIN_DIR")
                .unwrap_or(k3s_directory)
        )],
    }
}

fn evaluate_local_files(context: &Context) -> Fact<Vec<Finding>> {
    let join = context.join;
    if !join.runs_installer {
        return Ok(Vec::new());
    }
    let [default_directory, fallback_directory] = K3S_BIN_DIRECTORIES;
    let is_read_only = context
        .host
        .disk(default_directory)
        .is_ok_and(|disk| disk.is_read_only);
    let k3s_directory = if is_read_only {
        fallback_directory
    } else {
        default_directory
    };
    let requires_executable = join.distro == Distro::K3s;
    let mut findings = Vec::new();
    for path in list_local_files(join, context.machine.get_go_arch(), k3s_directory) {
        let entry = context.host.entry(&path)?.as_ref();
        if entry.is_some_and(|entry| entry.is_executable || !requires_executable)
            || join.effects.creates_file(&path)
        {
            continue;
        }
        let state = if entry.is_some() {
            "not executable"
        } else {
            "missing"
        };
        let summary = format!("{} is {state}", excerpt(&path));
        let repairs: &[&str] = if entry.is_some() {
            &["chmod"]
        } else {
            &["tar", "unzip", "mount", "rsync", "scp", "aws", "gsutil"]
        };
        let repair = join
            .effects
            .steps
            .iter()
            .find(|step| repairs.contains(&step.program.as_str()));
        findings
            .push(Finding::fail(Code::NoLocalFile { path }, summary).with_possible_repair(repair));
    }
    Ok(findings)
}

fn evaluate_download(context: &Context, download: &Download) -> Fact<Option<Finding>> {
    let purpose = match download.kind {
        DownloadKind::Script => "the install script",
        DownloadKind::Channel => "the channel's version",
        DownloadKind::Release | DownloadKind::ReleaseHost => "the release",
        DownloadKind::Packages => "the RPM packages",
    };
    let evidence = format!(
        "required for {purpose}: {}",
        format_url(&download.chain.last.url)
    );
    Ok(diagnose_download(context, download)?.map(|finding| finding.with_evidence(evidence)))
}

fn diagnose_download(context: &Context, download: &Download) -> Fact<Option<Finding>> {
    let Download {
        kind,
        route,
        chain,
        store,
    } = download;
    let (join, host) = (context.join, get_host(&chain.last.url));
    let (proxied, prefix) = (*route != Route::Direct, join.distro.format_variable(""));
    let via = if proxied {
        format!(" through {route}")
    } else {
        String::new()
    };
    if let Some(store) = store
        && let Some(error) = chain.find_certificate_error(store, context.get_reference_time())
    {
        return Ok(Some(Finding::fail(
            Code::Untrusted,
            format!("{}{via}", excerpt(&error)),
        )));
    }
    let response = match &chain.last.result {
        Ok(response) => response,
        Err(error) if error.is_inconclusive() => return inconclusive(error.to_string()),
        // network.proxy reports it.
        Err(error) if error.is_proxy_error() => return Ok(None),
        Err(error) => {
            let summary = format!("{host} cannot be reached{via}: {error}");
            return Ok(Some(Finding::fail(
                Code::Unreachable {
                    source: host,
                    proxied,
                    prefix,
                },
                summary,
            )));
        }
    };
    let (is_script, status) = (*kind == DownloadKind::Script, response.status);
    if chain.last.get_successful_response().is_some() {
        if is_script && response.is_html() {
            let summary = format!("{host} returns a web page instead of the script{via}");
            return Ok(Some(Finding::fail(Code::Refused { source: host }, summary)));
        }
        return Ok(None);
    }
    if *kind == DownloadKind::ReleaseHost && status < 500 {
        return Ok(None);
    }
    let may_authenticate = is_script
        && join
            .fetch
            .as_ref()
            .is_some_and(|fetch| fetch.may_authenticate);
    if may_authenticate && matches!(status, 401 | 403 | 404) {
        return inconclusive(format!(
            "the script gives HTTP {status} without the command's credentials, which prejoin does not send"
        ));
    }
    if status == 404 && !is_script {
        // A mirror's layout is not documented, so a missing path there is not conclusive.
        let severity = Severity::fail_or_warn(get_mirror_url(join).is_none());
        let summary = format!("{host} has no {}", excerpt(chain.last.url.path()));
        return Ok(Some(Finding::new(
            severity,
            Code::NoSuchRelease { prefix },
            summary,
        )));
    }
    let summary = format!("{host} gives {}{via}", chain.describe_result());
    Ok(Some(Finding::fail(Code::Refused { source: host }, summary)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{assert_findings, assert_passes, run_check};
    use crate::facts::builder::{FactsBuilder, build_exchange};
    use crate::model::http::RedirectChain;
    use crate::model::tls::rancher::Stage;

    fn build_with_downloads(kind: DownloadKind, chains: Vec<RedirectChain>) -> FactsBuilder {
        let downloads = chains.into_iter().map(|chain| Download {
            kind,
            route: Route::Direct,
            chain,
            store: None,
        });
        FactsBuilder::agent(Distro::K3s)
            .with_join(|join| join.runs_installer = true)
            .with_facts(|facts| facts.downloads = Ok(downloads.collect()))
    }

    fn build_with_response(kind: DownloadKind, status: u16, body: &str) -> FactsBuilder {
        build_with_downloads(
            kind,
            vec![build_exchange(
                "https://downloads.example.test/file",
                status,
                body,
            )],
        )
    }

    fn build_offline_install() -> FactsBuilder {
        build_with_downloads(DownloadKind::Script, Vec::new()).with_join(|join| {
            let environment = [("INSTALL_K3S_SKIP_DOWNLOAD".into(), "true".into())];
            join.stage_env.insert(Stage::Script, environment.into());
        })
    }

    #[test]
    fn successful_downloads_pass() {
        assert_passes(
            &CHECK,
            build_with_response(DownloadKind::Script, 200, "#!/bin/sh"),
        );
        assert_passes(
            &CHECK,
            build_with_response(DownloadKind::ReleaseHost, 404, ""),
        );
    }

    #[test]
    fn a_missing_release_fails() {
        assert_findings(
            &CHECK,
            build_with_response(DownloadKind::Release, 404, ""),
            &[("no-such-release", Severity::Fail)],
        );
    }

    #[test]
    fn a_forbidden_script_fails() {
        assert_findings(
            &CHECK,
            build_with_response(DownloadKind::Script, 403, ""),
            &[("refused", Severity::Fail)],
        );
    }

    #[test]
    fn an_unreachable_host_is_reported_once() {
        let mut chain = build_exchange("https://downloads.example.test/file", 200, "");
        chain.last.result = Err(RequestError::ConnectTimeout);
        let builder = build_with_downloads(DownloadKind::Release, vec![chain.clone(), chain]);
        assert_findings(&CHECK, builder, &[("unreachable", Severity::Fail)]);
    }

    #[test]
    fn an_offline_install_requires_the_binary() {
        assert_findings(
            &CHECK,
            build_offline_install(),
            &[("no-local-file", Severity::Fail)],
        );
        assert_passes(
            &CHECK,
            build_offline_install().with_script_file("/usr/local/bin/k3s", ""),
        );
    }

    #[test]
    fn an_archive_that_the_script_extracts_may_hold_the_binary() {
        let output = run_check(
            &CHECK,
            build_offline_install().with_script_step("tar -xf bundle.tar -C /"),
        )
        .unwrap();
        assert!(output.findings[0].possible_repair.is_some());
    }
}
