use super::*;
use crate::model::registry::config::parse;

const HUB_FOR_CONTAINERD: &str = "https://registry-1.docker.io rancher/pause";

fn list_pause_endpoints(client: Client, file: &str, is_default_disabled: bool) -> Vec<String> {
    let endpoints = list_endpoints(
        client,
        &parse(file).unwrap(),
        &Image::parse("rancher/pause:3"),
        is_default_disabled,
    );
    endpoints
        .iter()
        .map(|endpoint| format!("{endpoint} {}", endpoint.repository))
        .collect()
}

#[test]
fn endpoints_are_normalized_as_both_clients_do() {
    for (text, root) in [
        ("10.0.0.5:5000", "https://10.0.0.5:5000/v2"),
        ("reg.example:80", "https://reg.example:80/v2"),
        ("localhost:5000", "http://localhost:5000/v2"),
        ("[::1]:5000", "http://[::1]:5000/v2"),
        ("localhost:443", "https://localhost/v2"),
        ("https://reg/v2/", "https://reg/v2"),
        ("HTTP://reg:443", "http://reg:443/v2"),
        ("https://reg/proxy", "https://reg/proxy"),
        ("https://bob:p@ss@reg", "https://reg/v2"),
    ] {
        assert_eq!(normalize_endpoint(text).unwrap().0.as_str(), root);
    }
    assert_eq!(normalize_endpoint("not a host"), None);
}

#[test]
fn userinfo_never_becomes_a_host() {
    for text in [
        "https://bob:12/ab@reg",
        "https://bob:p@ss/word@reg",
        "bob:12#ab@reg",
        "bob:12?ab@reg",
    ] {
        assert_eq!(normalize_endpoint(text), None, "{text}");
    }
    assert_eq!(
        Image::system("bob:12/ab@reg.test", "pause", None).to_string(),
        "reg.test/rancher/pause"
    );
    assert_eq!(
        Image::parse("bob:12/ab@reg.test/pause@sha256:ab").registry,
        "reg.test"
    );
}

#[test]
fn empty_entry_hides_the_wildcard_only_from_wharfie() {
    let file = "mirrors: {docker.io: , '*': {endpoint: [m], rewrite: {'^rancher/(.*)': 'hub/$1'}}}";
    assert_eq!(
        list_pause_endpoints(Client::Wharfie, file, false),
        ["https://index.docker.io rancher/pause"]
    );
    assert_eq!(
        list_pause_endpoints(Client::Containerd, file, false),
        ["https://m hub/pause", HUB_FOR_CONTAINERD]
    );
}

#[test]
fn only_containerd_skips_the_default_endpoint() {
    let file = "mirrors: {docker.io: {endpoint: [m, 'https://m/']}}";
    assert_eq!(
        list_pause_endpoints(Client::Containerd, file, true),
        ["https://m rancher/pause"]
    );
    assert_eq!(list_pause_endpoints(Client::Wharfie, file, true).len(), 2);
}

#[test]
fn containerd_loses_a_mirror_to_a_configs_entry_or_invalid_toml() {
    for file in [
        "mirrors: {'*': {endpoint: [m]}}\nconfigs: {docker.io: {auth: {username: a, password: b}}}",
        r"mirrors: {docker.io: {endpoint: [m], rewrite: {'^(\w+)/': 'hub/'}}}",
    ] {
        assert_eq!(
            list_pause_endpoints(Client::Containerd, file, true),
            [HUB_FOR_CONTAINERD]
        );
        assert_eq!(list_pause_endpoints(Client::Wharfie, file, true).len(), 2);
    }
}

#[test]
fn containerd_takes_only_credentials_from_the_index_key() {
    let file = parse(
        "configs: {index.docker.io: {auth: {username: a, password: b}, tls: {ca_file: /ca}}}",
    )
    .unwrap();
    let config = get_host_config(Client::Containerd, &file, DOCKER_HUB_REGISTRY, true);
    assert!(config.credential.is_some() && config.ca_file.is_none());
}
