//! Tries the downloads that an RKE2 or K3s install script starts with.

use url::Url;

use super::collector::Collector;
use crate::facts::download::{Download, DownloadKind, get_mirror_url, is_offline};
use crate::join::{InstallMethod, Join};
use crate::model::cluster::version::{Distro, Version};
use crate::model::http::RedirectChain;
use crate::model::proxy::{self, ProxyRules};
use crate::model::tls::rancher::Stage;
use crate::net::http::request::Request;

const RPM_KEY_URL: &str = "https://rpm.rancher.io/public.key";

/// Enough for a version, or to recognize an error page.
const MAX_BODY_BYTES: usize = 256;

pub async fn probe_downloads(collector: &Collector<'_>) -> Vec<Download> {
    let join = collector.join;
    let is_online = !is_offline(join) && !join.sets_install_variable("COMMIT");
    let script = async {
        download(
            collector,
            DownloadKind::Script,
            join.fetch.as_ref()?.url.as_str(),
        )
        .await
    };
    let release = async {
        if !is_online {
            return Vec::new();
        }
        probe_release(collector).await
    };
    let packages = async {
        if !is_online || !installs_packages(collector) {
            return None;
        }
        download(collector, DownloadKind::Packages, RPM_KEY_URL).await
    };
    let (script, release, packages) = tokio::join!(script, release, packages);
    script.into_iter().chain(release).chain(packages).collect()
}

/// The channel, and the checksums of its release. If the channel gives no version, only the release host is tried.
async fn probe_release(collector: &Collector<'_>) -> Vec<Download> {
    let join = collector.join;
    let pinned_version = join.get_install_variable("VERSION");
    let uses_rpm = join.method == InstallMethod::Rpm;
    let channel_and_checksums = async {
        let mut channel = None;
        if queries_channel(join) {
            channel = download(collector, DownloadKind::Channel, &get_channel_url(join)).await;
        }
        let channel_version = channel
            .as_ref()
            .and_then(|channel| parse_channel_version(&channel.chain));
        collector.channel_version.set(channel_version.clone()).ok();
        let version = pinned_version
            .map(str::to_owned)
            .or_else(|| channel_version?.format_release());
        let mut checksums = None;
        if !uses_rpm && let Some(version) = version {
            let url = get_checksums_url(join, &version, collector.machine.get_go_arch());
            checksums = download(collector, DownloadKind::Release, &url).await;
        }
        (channel, checksums)
    };
    let release_host = async {
        if pinned_version.is_some() || uses_rpm {
            return None;
        }
        download(
            collector,
            DownloadKind::ReleaseHost,
            &get_releases_url(join),
        )
        .await
    };
    let ((channel, checksums), release_host) = tokio::join!(channel_and_checksums, release_host);
    channel
        .into_iter()
        .chain(checksums.or(release_host))
        .collect()
}

/// `None` when `url` does not parse.
async fn download(collector: &Collector<'_>, kind: DownloadKind, url: &str) -> Option<Download> {
    let join = collector.join;
    let url = Url::parse(url).ok()?;
    // The user's own curl command downloads the script, and the script downloads the rest.
    let (env, fetch) = match kind {
        DownloadKind::Script => (join.get_env(Stage::FirstFetch), join.fetch.as_ref()),
        _ => (join.get_env(Stage::Script), None),
    };
    let rules = ProxyRules::Curl {
        knows_cidr: collector.curl_supports_cidr(env, &url).await,
    };
    let build_request = |url: Url| {
        let route = proxy::select_route(rules, env, &url);
        Request::from_external_url(url, route).with_body_limit(MAX_BODY_BYTES)
    };
    let chain = collector.net.fetch(url, build_request).await;
    let store = if fetch.is_some_and(|fetch| fetch.insecure) {
        None
    } else {
        let ca_file = fetch.and_then(|fetch| fetch.ca_file.as_deref());
        Some(collector.store_reader.load_for_curl(env, ca_file))
    };
    Some(Download {
        kind,
        route: proxy::select_route(rules, env, &chain.last.url),
        chain,
        store,
    })
}

/// Whether the installer queries a channel whose URL is known before the script runs.
fn queries_channel(join: &Join) -> bool {
    let is_computed =
        |suffix| join.sets_install_variable(suffix) && join.get_install_variable(suffix).is_none();
    !join.sets_install_variable("VERSION")
        && join.get_rpm_series().is_none()
        && !is_computed("CHANNEL")
        && !is_computed("CHANNEL_URL")
}

/// K3s installs its SELinux policy from an RPM, even though its executable is a plain download.
fn installs_packages(collector: &Collector<'_>) -> bool {
    let Collector { join, root, .. } = collector;
    let skips_policy = join.get_install_variable("SKIP_SELINUX_RPM") == Some("true")
        || join.get_install_variable("SKIP_DOWNLOAD") == Some("selinux");
    let installs_policy = join.distro == Distro::K3s
        && !skips_policy
        && root.exists("/usr/share/selinux")
        && root.find_program("rpm").path().is_some();
    join.method == InstallMethod::Rpm || installs_policy
}

fn get_channel_url(join: &Join) -> String {
    let base_url = match (
        get_mirror_url(join),
        join.get_install_variable("CHANNEL_URL"),
    ) {
        (Some(mirror), _) => format!("{mirror}/channels"),
        (None, Some(url)) => url.to_owned(),
        (None, None) => format!(
            "https://update.{}.io/v1-release/channels",
            join.distro.get_executable_name()
        ),
    };
    let channel = join.get_install_variable("CHANNEL").unwrap_or("stable");
    format!("{base_url}/{channel}")
}

fn get_releases_url(join: &Join) -> String {
    if let Some(mirror) = get_mirror_url(join) {
        return match join.distro {
            Distro::K3s => mirror,
            Distro::Rke2 => format!("{mirror}/releases/download"),
        };
    }
    let default_url = match join.distro {
        Distro::K3s => "https://github.com/k3s-io/k3s/releases/download",
        Distro::Rke2 => "https://github.com/rancher/rke2/releases/download",
    };
    join.get_install_variable("ARTIFACT_URL")
        .unwrap_or(default_url)
        .to_owned()
}

fn get_checksums_url(join: &Join, version: &str, architecture: &str) -> String {
    let plus_sign = if get_mirror_url(join).is_some() {
        "-"
    } else {
        "%2B"
    };
    let directory = version.replace('+', plus_sign);
    format!(
        "{}/{directory}/sha256sum-{architecture}.txt",
        get_releases_url(join)
    )
}

/// The version is in the channel's redirect or, on the mirror, in its body.
fn parse_channel_version(chain: &RedirectChain) -> Option<Version> {
    let from_redirect = chain.hops().find_map(|hop| {
        hop.get_redirect_target()?
            .path_segments()?
            .next_back()?
            .parse()
            .ok()
    });
    from_redirect.or_else(|| chain.last.get_successful_response()?.text().parse().ok())
}
