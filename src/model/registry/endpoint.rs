//! Where wharfie and containerd look for an image, in order, and with which settings.

#[cfg(test)]
mod tests;

use std::fmt;

use url::Url;

use super::config::{HostConfig, Mirror, Registries};
use super::rewrite::{apply_rewrites, is_valid_in_hosts_toml};
use super::userinfo::{split_scheme, strip_userinfo};
use crate::util::collections::unique;
use crate::util::url::{get_host, get_ip};

pub const DOCKER_HUB: &str = "docker.io";
pub const WILDCARD: &str = "*";
const DOCKER_HUB_INDEX: &str = "index.docker.io";
const DOCKER_HUB_REGISTRY: &str = "registry-1.docker.io";
const DEFAULT_API_PATH: &str = "/v2";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Client {
    /// Inside rancher-system-agent and the rke2 binary.
    Wharfie,
    Containerd,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub registry: String,
    pub repository: String,
    pub tag: Option<String>,
}

impl Image {
    pub fn parse(reference: &str) -> Self {
        // An `@` before the last `/` ends userinfo; one after it starts a digest.
        let (parent, _) = reference.rsplit_once('/').unwrap_or_default();
        let reference = &reference[parent.len() - strip_userinfo(parent).len()..];
        let (registry, rest) = match reference.split_once('/') {
            Some((first, rest)) if first.contains(['.', ':']) || first == "localhost" => {
                (first, rest.to_owned())
            }
            Some(_) => (DOCKER_HUB, reference.to_owned()),
            None => (DOCKER_HUB, format!("library/{reference}")),
        };
        let (repository, tag) = rest
            .split_once('@')
            .or(rest.split_once(':'))
            .map_or((rest.as_str(), None), |(name, tag)| (name, Some(tag)));
        let registry = if registry == DOCKER_HUB_INDEX {
            DOCKER_HUB
        } else {
            registry
        };
        Self {
            registry: registry.to_owned(),
            repository: repository.split(':').next().unwrap_or_default().to_owned(),
            tag: tag.map(str::to_owned),
        }
    }

    /// A system image under the default registry, which may have a path.
    pub fn system(registry: &str, name: &str, tag: Option<String>) -> Self {
        let registry = strip_userinfo(registry).trim_end_matches('/');
        let (registry, prefix) = match registry.split_once('/') {
            Some((host, path)) => (host, format!("{path}/")),
            None => (registry, String::new()),
        };
        Self {
            registry: registry.to_owned(),
            repository: format!("{prefix}rancher/{name}"),
            tag,
        }
    }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.registry, self.repository)?;
        if let Some(tag) = &self.tag {
            write!(f, ":{tag}")?;
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Endpoint {
    /// The API root, such as `https://host/v2`.
    pub root: Url,
    /// `host[:port]` as written, which is how `configs` is keyed.
    pub host: String,
    /// From `mirrors`, rather than the registry itself.
    pub listed: bool,
    /// After rewrites.
    pub repository: String,
    /// Several rewrites match, and the client picks one at random.
    pub ambiguous_rewrite: bool,
    pub config: HostConfig,
    /// containerd tries HTTPS and then HTTP.
    pub either_scheme: bool,
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}://{}", self.root.scheme(), self.host)?;
        if self.root.path() != DEFAULT_API_PATH {
            f.write_str(self.root.path())?;
        }
        Ok(())
    }
}

/// The API root and the host as written, both without userinfo. `None` for an endpoint that both clients skip.
pub fn normalize_endpoint(text: &str) -> Option<(Url, String)> {
    let (scheme, after_scheme) = split_scheme(text);
    let address = strip_userinfo(after_scheme);
    // A URL parser would end the authority at one of these characters, and take part of the userinfo for the host.
    let userinfo = after_scheme.strip_suffix(address)?;
    if userinfo.contains(['/', '\\', '?', '#']) || text.contains(char::is_whitespace) {
        return None;
    }
    let host = address.split('/').next().filter(|host| !host.is_empty())?;
    let https_url = Url::parse(&format!("https://{address}")).ok()?;
    let default_scheme = if is_loopback(&https_url) && https_url.port().is_some() {
        "http"
    } else {
        "https"
    };
    let path = match https_url.path().trim_end_matches('/') {
        "" => DEFAULT_API_PATH,
        path => path,
    };
    let root = Url::parse(&format!(
        "{}://{host}{path}",
        scheme.unwrap_or(default_scheme)
    ))
    .ok()?;
    matches!(root.scheme(), "http" | "https").then(|| (root, host.to_owned()))
}

fn is_loopback(url: &Url) -> bool {
    get_host(url) == "localhost" || get_ip(url).is_some_and(|ip| ip.is_loopback())
}

/// The `mirrors` entry that applies to `registry`.
pub fn find_mirror<'a>(client: Client, file: &'a Registries, registry: &str) -> Option<&'a Mirror> {
    if client == Client::Containerd {
        let get_nonempty = |key| {
            file.mirrors
                .get(key)
                .filter(|mirror| **mirror != Mirror::default())
        };
        if hides_wildcard_mirror(file, registry) {
            return get_nonempty(registry);
        }
        return get_nonempty(registry).or_else(|| get_nonempty(WILDCARD));
    }
    let mut keys = vec![registry.to_owned()];
    if registry == DOCKER_HUB {
        keys.insert(0, DOCKER_HUB_INDEX.to_owned());
    } else if !registry.contains(':') {
        keys.extend([format!("{registry}:443"), format!("{registry}:80")]);
    }
    keys.push(WILDCARD.to_owned());
    keys.iter().find_map(|key| file.mirrors.get(key))
}

/// A `configs` entry with auth or TLS gets its own hosts.toml, which containerd reads in place of the wildcard's.
pub fn hides_wildcard_mirror(file: &Registries, registry: &str) -> bool {
    file.configs
        .get(registry)
        .is_some_and(|config| config.has_credentials() || config.has_tls())
}

/// In the order in which `client` tries them.
pub fn list_endpoints(
    client: Client,
    file: &Registries,
    image: &Image,
    is_default_disabled: bool,
) -> Vec<Endpoint> {
    let is_containerd = client == Client::Containerd;
    let mut mirror = find_mirror(client, file, &image.registry);
    // containerd ignores a hosts.toml that it cannot parse, and with it the mirror.
    if is_containerd && mirror.is_some_and(|mirror| !is_valid_in_hosts_toml(mirror)) {
        mirror = None;
    }
    let default = normalize_endpoint(match (image.registry.as_str(), client) {
        (DOCKER_HUB, Client::Wharfie) => DOCKER_HUB_INDEX,
        (DOCKER_HUB, Client::Containerd) => DOCKER_HUB_REGISTRY,
        (registry, _) => registry,
    });
    let listed = unique(
        mirror
            .iter()
            .flat_map(|mirror| &mirror.endpoints)
            .filter_map(|text| normalize_endpoint(text)),
    );
    let rewritten =
        mirror.map_or_default(|mirror| apply_rewrites(client, mirror, &image.repository));

    let mut endpoints = Vec::new();
    for (root, host) in &listed {
        let config = get_host_config(client, file, host, false);
        let mut endpoint = build_endpoint(client, root, host, image, config);
        endpoint.listed = true;
        let applies_rewrites = match client {
            Client::Wharfie => *host != image.registry,
            Client::Containerd => default
                .as_ref()
                .is_none_or(|(default_root, _)| default_root != root),
        };
        if applies_rewrites && let Some(repository) = rewritten.first() {
            endpoint.repository = repository.clone();
            endpoint.ambiguous_rewrite = rewritten.len() > 1;
        }
        endpoints.push(endpoint);
    }

    let skips_default = is_containerd
        && is_default_disabled
        && !listed.is_empty()
        && !file.configs.contains_key(&image.registry);
    if let Some(default) = default
        && !skips_default
        && !listed.contains(&default)
    {
        let (root, host) = default;
        let config = get_host_config(client, file, &host, mirror.is_none());
        let mut endpoint = build_endpoint(client, &root, &host, image, config);
        // For a loopback registry, containerd tries unverified HTTPS and then HTTP.
        if is_containerd && is_loopback(&root) {
            endpoint.config.skip_verify |= !endpoint.config.has_tls();
            endpoint.either_scheme = true;
        }
        endpoints.push(endpoint);
    }
    endpoints
}

fn build_endpoint(
    client: Client,
    root: &Url,
    host: &str,
    image: &Image,
    config: HostConfig,
) -> Endpoint {
    let has_tls_over_http = root.scheme() == "http" && root.port().is_some() && config.has_tls();
    Endpoint {
        root: root.clone(),
        host: host.to_owned(),
        listed: false,
        repository: image.repository.clone(),
        ambiguous_rewrite: false,
        config,
        either_scheme: client == Client::Containerd && has_tls_over_http,
    }
}

/// `is_unmirrored` is true for the default endpoint of a registry that has no mirror.
pub fn get_host_config(
    client: Client,
    file: &Registries,
    host: &str,
    is_unmirrored: bool,
) -> HostConfig {
    let is_docker_hub = matches!(
        (host, client),
        (DOCKER_HUB_INDEX, Client::Wharfie) | (DOCKER_HUB_REGISTRY, Client::Containerd)
    );
    let mut exact = file.configs.get(host);
    if is_docker_hub {
        exact = exact.or(file.configs.get(DOCKER_HUB));
    }
    let mut config = match (exact, file.configs.get(WILDCARD), client) {
        (Some(config), ..) | (None, Some(config), Client::Wharfie) => config.clone(),
        // containerd takes no credentials from the wildcard, and its TLS settings only where no mirror applies.
        (None, Some(wildcard), Client::Containerd) => HostConfig {
            credential: None,
            only_wildcard_credentials: wildcard.credential.is_some(),
            ..if is_unmirrored {
                wildcard.clone()
            } else {
                HostConfig::default()
            }
        },
        (None, None, _) => HostConfig::default(),
    };
    // containerd also takes Docker Hub's credentials, but not its TLS settings, from this key.
    if is_docker_hub
        && !config.has_credentials()
        && let Some(index) = file.configs.get(DOCKER_HUB_INDEX)
    {
        config.credential = index.credential.clone();
        config.hidden_credentials = index.hidden_credentials;
    }
    config
}
