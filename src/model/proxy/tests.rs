use super::*;
use crate::model::linux::env_file;

const CURL: ProxyRules = ProxyRules::Curl { knows_cidr: true };

fn is_direct(rules: ProxyRules, variables: &str, url: &str) -> bool {
    select_route(
        rules,
        &env_file::parse(&variables.replace(' ', "\n")),
        &url.parse().unwrap(),
    ) == Route::Direct
}

#[test]
fn no_proxy_follows_each_clients_rules() {
    for (entry, url, go, curl) in [
        ("example.com", "https://a.example.com", true, true),
        ("example.com", "https://notexample.com", false, false),
        (".example.com", "https://example.com", false, true),
        ("*.example.com", "https://a.example.com", true, false),
        ("x,*", "https://example.com", true, false),
        ("*", "https://example.com", true, true),
        ("10.0.0.0/8", "https://10.1.2.3", true, true),
        ("10.*", "https://10.1.2.3", false, false),
        ("example.com:8443", "https://example.com:8443", true, false),
        ("example.com:8443", "https://example.com", false, false),
        ("EXAMPLE.com", "https://example.com", true, true),
        ("x", "https://localhost", true, false),
        ("fd00::1", "https://[fd00::1]", true, true),
    ] {
        let variables = format!("HTTPS_PROXY=p:3128 NO_PROXY={entry}");
        assert_eq!(
            (
                is_direct(ProxyRules::Go, &variables, url),
                is_direct(CURL, &variables, url)
            ),
            (go, curl),
            "{entry} {url}"
        );
    }
}

#[test]
fn each_client_reads_its_own_variables() {
    assert!(
        is_direct(ProxyRules::Go, "ALL_PROXY=p", "https://a")
            && !is_direct(CURL, "ALL_PROXY=p", "https://a")
    );
    assert!(
        !is_direct(ProxyRules::Go, "HTTP_PROXY=p", "http://a")
            && is_direct(CURL, "HTTP_PROXY=p", "http://a")
    );
    let ranged = "HTTPS_PROXY=p NO_PROXY=10.0.0.0/8";
    assert!(!is_direct(
        ProxyRules::RancherScript,
        ranged,
        "https://10.0.0.1"
    ));
    assert!(!is_direct(
        ProxyRules::Curl { knows_cidr: false },
        ranged,
        "https://10.0.0.1"
    ));
}

fn select_proxy(rules: ProxyRules, value: &str) -> Route {
    let env = Env::from([("HTTPS_PROXY".to_owned(), value.to_owned())]);
    select_route(rules, &env, &"https://server.test".parse().unwrap())
}

fn get_protocol(rules: ProxyRules, value: &str) -> ProxyProtocol {
    match select_proxy(rules, value) {
        Route::Proxy(proxy) => proxy.protocol,
        other => panic!("{value}: {other:?}"),
    }
}

#[test]
fn default_ports_follow_each_client() {
    for (value, expected_go, expected_curl) in [
        ("p", "http://p:80", "http://p:1080"),
        ("HTTP://P/", "http://p:80", "http://p:1080"),
        ("http://p:80", "http://p:80", "http://p:80"),
        ("[fd00::1]", "http://[fd00::1]:80", "http://[fd00::1]:1080"),
        ("https://p", "https://p:443", "https://p:443"),
        ("https://p:80", "https://p:80", "https://p:80"),
        ("socks5://p", "socks5://p:1080", "socks5://p:1080"),
    ] {
        assert_eq!(select_proxy(ProxyRules::Go, value).to_string(), expected_go);
        assert_eq!(select_proxy(CURL, value).to_string(), expected_curl);
    }
}

#[test]
fn schemes_follow_each_client() {
    use SocksVersion::{V4, V5};
    let socks = |version, resolves_locally| ProxyProtocol::Socks {
        version,
        resolves_locally,
    };
    for (value, expected_go, expected_curl) in [
        ("socks5://p:1", socks(V5, false), socks(V5, true)),
        ("socks5h://p:1", socks(V5, false), socks(V5, false)),
        ("socks4://p:1", ProxyProtocol::Http, socks(V4, true)),
        ("socks4a://p:1", ProxyProtocol::Http, socks(V4, false)),
        ("ftp://p:1", ProxyProtocol::Http, ProxyProtocol::Unsupported),
    ] {
        assert_eq!(get_protocol(ProxyRules::Go, value), expected_go, "{value}");
        assert_eq!(get_protocol(CURL, value), expected_curl, "{value}");
    }
}

#[test]
fn part_of_a_password_never_becomes_the_host() {
    for value in [
        "http://bob:P@ss#1@host:3128",
        "http://bob:P@ss/1@host:3128",
        "http://bob:P@ss?1@host:3128",
        "http://bob:12/w@host:3128",
        "bob:p/w@host",
        "bob:p://w@host",
        "http://bob:p w@host",
        "http://bob:password",
        "http://host\\x",
    ] {
        for rules in [ProxyRules::Go, CURL] {
            assert_eq!(
                select_proxy(rules, value),
                Route::Malformed("HTTPS_PROXY".to_owned()),
                "{value}"
            );
        }
    }
}

#[test]
fn userinfo_characters_follow_each_client() {
    for (password, expected_go, expected_curl) in [
        ("P@ss", Some("P@ss"), None),
        ("p^w", None, Some("p^w")),
        ("p%zz", None, Some("p%zz")),
        ("p%2Fw:x", Some("p/w:x"), Some("p/w:x")),
    ] {
        for (rules, expected) in [(ProxyRules::Go, expected_go), (CURL, expected_curl)] {
            let credentials = match select_proxy(rules, &format!("http://bob:{password}@host:3128"))
            {
                Route::Proxy(proxy) => proxy.credentials,
                _ => None,
            };
            let expected = expected.map(|password| ("bob".to_owned(), Secret::new(password)));
            assert_eq!(credentials, expected, "{password} {rules:?}");
        }
    }
}

#[test]
fn each_part_of_a_malformed_password_is_redacted() {
    let value = "http://bob:First-part1@Second-part2#Third-part3@host:3128";
    register_passwords(&Env::from([("https_proxy".to_owned(), value.to_owned())]));
    let output = crate::util::redact::redact_registered("First-part1 second-part2 Third-part3");
    assert!(!output.contains("part"), "{output}");
}

#[test]
fn the_script_reads_only_upper_case_untrimmed_entries() {
    let url = "https://10.0.0.1".parse().unwrap();
    for (name, list, expected) in [
        ("NO_PROXY", "a,10.0.0.0/8", true),
        ("no_proxy", "a,10.0.0.0/8", false),
        ("NO_PROXY", "a, 10.0.0.0/8", false),
        ("NO_PROXY", "a,,10.0.0.0/8", false),
    ] {
        let mut env = env_file::parse("HTTPS_PROXY=p");
        env.insert(name.to_owned(), list.to_owned());
        assert_eq!(
            script_misquotes_bypass(&env, &url),
            expected,
            "{name}={list}"
        );
        assert_eq!(
            select_route(ProxyRules::RancherScript, &env, &url) != Route::Direct,
            expected
        );
        assert_ne!(
            select_route(ProxyRules::RancherScriptWithoutCidr, &env, &url),
            Route::Direct
        );
    }
}
