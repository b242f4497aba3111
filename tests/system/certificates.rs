//! Compares the certificate verdicts with real curl and a real Go client, each case on its own nginx port.

use std::process::Command;

use prejoin::model::tls::certificate;
use prejoin::model::tls::trust::{Trust, TrustStore, Verifier};
use prejoin::{clock, report};
use rcgen::{
    BasicConstraints, CertificateParams, ExtendedKeyUsagePurpose, GeneralSubtree, IsCa, KeyPair,
    KeyUsagePurpose, NameConstraints, SanType,
};

use crate::network::{TOOLS, TestNetwork, assert_success, sh};
use crate::support::pki::{self, Cert, add_days_to_now, mark_as_ca};

const HOST: &str = "a.rancher.test";
const SAN: &str = "subjectAltName=DNS:a.rancher.test";
const CA: &str = "basicConstraints=critical,CA:TRUE";
const P256: &str = "ec -pkeyopt ec_paramgen_curve:P-256";

/// For certificates that rcgen cannot generate. With no extensions the certificate is version 1.
fn issue_with_openssl(
    network: &TestNetwork,
    name: &str,
    key: &str,
    issuer: Option<&Cert>,
    extensions: &str,
    options: &str,
) -> Cert {
    let key_file = network.write_file("");
    let signer = issuer.map_or_else(
        || format!("-signkey {key_file}"),
        |issuer| {
            format!(
                "-CA {0} -CAkey {0}",
                network.write_file(pki::format_pem_bundle(&[issuer]))
            )
        },
    );
    let extensions = if extensions.is_empty() {
        String::new()
    } else {
        format!("-extfile {}", network.write_file(extensions))
    };
    let pem = sh(&format!(
        "openssl req -new -newkey {key} -nodes -keyout {key_file} -subj /CN={name} -out {key_file}.csr
         openssl x509 -req -in {key_file}.csr -days 30 {signer} {extensions} {options}"
    ));
    Cert {
        pem,
        key: std::fs::read_to_string(key_file).unwrap(),
        params: None,
    }
}

struct Case {
    name: &'static str,
    served: Vec<Cert>,
    trusted: Vec<Cert>,
    host: &'static str,
    directives: &'static str,
}

fn build_cases(network: &TestNetwork) -> Vec<Case> {
    let case = |name, served: &[&Cert], trusted: &[&Cert]| Case {
        name,
        served: served.iter().copied().cloned().collect(),
        trusted: trusted.iter().copied().cloned().collect(),
        host: HOST,
        directives: "",
    };
    let create_ca = |issuer, name, edit: &dyn Fn(&mut CertificateParams)| {
        pki::create_certificate(name, &[], issuer, pki::generate_key(), |params| {
            mark_as_ca(params);
            edit(params)
        })
    };
    let issue_leaf = |issuer: &Cert| issuer.issue("leaf", &[HOST]);
    let (root, other) = (pki::create_ca("Root"), pki::create_ca("Other"));
    let (leaf, intermediate) = (issue_leaf(&root), create_ca(Some(&root), "Middle", &|_| {}));
    let intermediate_leaf = issue_leaf(&intermediate);
    let set_expired = |params: &mut CertificateParams| {
        (params.not_before, params.not_after) = (add_days_to_now(-30), add_days_to_now(-1))
    };
    let cannot_sign = |params: &mut CertificateParams| {
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature]
    };
    let self_signed = |edit: fn(&mut CertificateParams)| {
        pki::create_certificate("self", &[HOST], None, pki::generate_key(), edit)
    };
    let (as_authority, as_leaf) = (
        self_signed(mark_as_ca),
        self_signed(|params| params.is_ca = IsCa::ExplicitNoCa),
    );
    let trust_root = |name, leaf: Cert| case(name, &[&leaf], &[&root]);
    let trust_only = |name, root: Cert| {
        case(
            name,
            &[&issue_with_openssl(
                network,
                "leaf",
                P256,
                Some(&root),
                SAN,
                "",
            )],
            &[&root],
        )
    };
    let via_intermediate = |name, intermediate: Cert| {
        case(name, &[&issue_leaf(&intermediate), &intermediate], &[&root])
    };
    let for_name = |name, san: &str, host| Case {
        host,
        ..trust_root(name, root.issue("leaf", &[san]))
    };
    let old_root = pki::create_certificate(
        "Root",
        &[],
        None,
        KeyPair::from_pem(&root.key).unwrap(),
        |params| {
            mark_as_ca(params);
            set_expired(params)
        },
    );
    let p521 = || {
        pki::create_certificate(
            "leaf",
            &[HOST],
            Some(&root),
            KeyPair::generate_for(&rcgen::PKCS_ECDSA_P521_SHA512).unwrap(),
            |_| {},
        )
    };
    let rsa = issue_with_openssl(network, "leaf", "rsa:2048", Some(&root), SAN, "");
    let with_directives = |name, leaf: &Cert, directives| Case {
        directives,
        ..trust_root(name, leaf.clone())
    };
    let constrained_ca = create_ca(Some(&root), "Short", &|params| {
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0))
    });
    let too_deep = create_ca(Some(&constrained_ca), "Deep", &|_| {});
    let other_domain_only = NameConstraints {
        permitted_subtrees: vec![GeneralSubtree::DnsName("other.test".into())],
        excluded_subtrees: Vec::new(),
    };
    vec![
        trust_root("ordinary", leaf.clone()),
        case(
            "self-signed CA as anchor",
            &[&as_authority],
            &[&as_authority],
        ),
        case("self-signed CA, not trusted", &[&as_authority], &[&root]),
        case("self-signed leaf as anchor", &[&as_leaf], &[&as_leaf]),
        case("issued leaf as anchor", &[&leaf], &[&leaf]),
        trust_root(
            "issued leaf that is a CA",
            root.issue_with("leaf", &[HOST], mark_as_ca),
        ),
        trust_root("common name only", root.issue(HOST, &[])),
        trust_root(
            "version 1 leaf",
            issue_with_openssl(network, HOST, P256, Some(&root), "", ""),
        ),
        trust_only(
            "version 1 root",
            issue_with_openssl(network, "Root", P256, None, "", ""),
        ),
        trust_only(
            "SHA-1 on the root",
            issue_with_openssl(network, "Root", "rsa:2048", None, CA, "-sha1"),
        ),
        case("missing intermediate", &[&intermediate_leaf], &[&root]),
        case("unknown root", &[&leaf, &root], &[&other]),
        case(
            "root with another key",
            &[&leaf],
            &[&pki::create_ca("Root")],
        ),
        case(
            "intermediate as anchor",
            &[&intermediate_leaf],
            &[&intermediate],
        ),
        case(
            "intermediate and root as anchors",
            &[&intermediate_leaf],
            &[&intermediate, &root],
        ),
        case(
            "out of order",
            &[&intermediate_leaf, &root, &intermediate],
            &[&root],
        ),
        case(
            "unrelated extra",
            &[&intermediate_leaf, &other, &intermediate],
            &[&root],
        ),
        case("expired root", &[&leaf], &[&old_root]),
        case(
            "expired root and its renewal",
            &[&leaf],
            &[&old_root, &root],
        ),
        case(
            "unrelated expired root",
            &[&leaf],
            &[&create_ca(None, "Old", &set_expired), &root],
        ),
        trust_root(
            "expired leaf",
            root.issue_with("leaf", &[HOST], set_expired),
        ),
        via_intermediate(
            "expired intermediate",
            create_ca(Some(&root), "Middle", &set_expired),
        ),
        trust_root(
            "leaf not yet valid",
            root.issue_with("leaf", &[HOST], |params| {
                params.not_before = add_days_to_now(2)
            }),
        ),
        trust_root(
            "RSA-1024 leaf",
            issue_with_openssl(network, "leaf", "rsa:1024", Some(&root), SAN, ""),
        ),
        trust_only(
            "RSA-1024 root",
            issue_with_openssl(network, "Root", "rsa:1024", None, CA, ""),
        ),
        trust_root(
            "SHA-1 on the leaf",
            issue_with_openssl(network, "leaf", P256, Some(&root), SAN, "-sha1"),
        ),
        trust_root("P-521 leaf", p521()),
        trust_only(
            "P-521 root",
            issue_with_openssl(
                network,
                "Root",
                "ec -pkeyopt ec_paramgen_curve:P-521",
                None,
                CA,
                "",
            ),
        ),
        trust_root(
            "serial 0 leaf",
            issue_with_openssl(network, "leaf", P256, Some(&root), SAN, "-set_serial 0"),
        ),
        trust_only(
            "serial 0 root",
            issue_with_openssl(network, "Root", P256, None, CA, "-set_serial 0"),
        ),
        trust_root(
            "negative serial leaf",
            issue_with_openssl(network, "leaf", P256, Some(&root), SAN, "-set_serial -5"),
        ),
        trust_only(
            "negative serial root",
            issue_with_openssl(network, "Root", P256, None, CA, "-set_serial -5"),
        ),
        for_name("wildcard", "*.rancher.test", HOST),
        for_name("IP address", "127.0.0.1", "127.0.0.1"),
        for_name("underscore", "a_b.rancher.test", "a_b.rancher.test"),
        for_name("trailing dot", HOST, "a.rancher.test."),
        for_name("wrong name", "other.test", HOST),
        for_name("wildcard across two labels", "*.test", HOST),
        for_name("wildcard over one label", "*.test", "rancher.test"),
        Case {
            host: "127.0.0.1",
            ..trust_root(
                "IP as a DNS name",
                root.issue_with("leaf", &[], |params| {
                    params.subject_alt_names =
                        vec![SanType::DnsName("127.0.0.1".try_into().unwrap())]
                }),
            )
        },
        trust_root(
            "for clients only",
            root.issue_with("leaf", &[HOST], |params| {
                params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth]
            }),
        ),
        trust_only(
            "root that may not sign",
            create_ca(None, "Root", &cannot_sign),
        ),
        via_intermediate(
            "intermediate that may not sign",
            create_ca(Some(&root), "Middle", &cannot_sign),
        ),
        trust_only(
            "root that is no CA",
            create_ca(None, "Root", &|params| params.is_ca = IsCa::ExplicitNoCa),
        ),
        case(
            "path too long",
            &[&issue_leaf(&too_deep), &too_deep, &constrained_ca],
            &[&root],
        ),
        via_intermediate(
            "name constraints",
            create_ca(Some(&root), "Middle", &|params| {
                params.name_constraints = Some(other_domain_only.clone())
            }),
        ),
        with_directives(
            "optional client certificate",
            &leaf,
            "ssl_verify_client optional_no_ca;",
        ),
        with_directives("P-521 on TLS 1.2", &p521(), "ssl_protocols TLSv1.2;"),
        with_directives(
            "CBC-SHA1 only",
            &rsa,
            "ssl_protocols TLSv1.2; ssl_ciphers ECDHE-RSA-AES128-SHA;",
        ),
        with_directives(
            "CBC-SHA256 only",
            &rsa,
            "ssl_protocols TLSv1.2; ssl_ciphers ECDHE-RSA-AES128-SHA256;",
        ),
        with_directives(
            "RSA key exchange only",
            &rsa,
            "ssl_protocols TLSv1.2; ssl_ciphers AES128-GCM-SHA256;",
        ),
        with_directives("TLS 1.1 only", &rsa, "ssl_protocols TLSv1.1;"),
    ]
}

#[test]
fn no_verdict_contradicts_curl_or_go() {
    let network = TestNetwork::new();
    let client = network.write_file("") + "-client";
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/system/go/client.go");
    assert_success(
        Command::new(format!("{TOOLS}/conda/bin/go"))
            .args(["build", "-o", &client, source])
            .env("CGO_ENABLED", "0")
            .env("GOCACHE", format!("{TOOLS}/go-cache")),
    );
    let (cases, node) = (build_cases(&network), network.create_node());
    sh(&format!(
        "mount --bind {} /etc/hosts",
        network
            .write_file("127.0.0.1 a.rancher.test a_b.rancher.test rancher.test a.rancher.test.\n")
    ));
    let site = |(index, case): (usize, &Case)| {
        network.format_nginx_site(
            &format!("0.0.0.0:{}", 8000 + index),
            &case.served.iter().collect::<Vec<_>>(),
            &format!("{} return 200;", case.directives),
        )
    };
    network.start_nginx(
        &format!("0.0.0.0:{}", 7999 + cases.len()),
        &format!(
            "ssl_ciphers DEFAULT:@SECLEVEL=0; {}",
            cases.iter().enumerate().map(site).collect::<String>()
        ),
    );

    let mut uninspected = Vec::new();
    for (index, case) in cases.iter().enumerate() {
        let (url, trusted) = (
            format!("https://{}:{}/", case.host, 8000 + index),
            case.trusted
                .iter()
                .map(|cert| cert.pem.as_str())
                .collect::<String>(),
        );
        if !case.directives.is_empty() {
            // These are about the handshake, where prejoin may know less than a real client, and must then not fail.
            let output = node.run(
                "server.connect,server.cacerts",
                &[
                    "--server",
                    &format!("https://192.0.2.10:{}", 8000 + index),
                    "--worker",
                    "--probes",
                    "1",
                ],
            );
            if case.name == "TLS 1.1 only" {
                output.assert_findings("server.cacerts:old-tls");
                continue;
            }
            output.assert_findings("");
            if output.get_check("server.cacerts").status != report::Status::Pass {
                assert_eq!(output.status, Some(3), "{}", case.name);
                uninspected.push(case.name.to_owned());
            }
            continue;
        }
        let accepts =
            |command: &mut Command| command.env_clear().output().unwrap().status.success();
        let curl = accepts(Command::new("/usr/bin/curl").args([
            "--capath",
            "/nonexistent",
            "--cacert",
            &network.write_file(&trusted),
            &url,
        ]));
        let go = accepts(Command::new(&client).args([&network.write_file(&trusted), &url]));
        let (store, chain): (TrustStore, Vec<_>) = (
            certificate::parse_pem(trusted.as_bytes()).into(),
            case.served.iter().map(Cert::der).collect(),
        );
        for (verifier, is_accepted_by_client) in [(Verifier::Curl, curl), (Verifier::Go, go)] {
            let verdict =
                Trust::new(verifier, &[&store], case.host).verify_chain(&chain, clock::now());
            match (verdict.is_accepted(), verdict.is_rejected()) {
                (false, false) => uninspected.push(format!("{} for {verifier:?}", case.name)),
                (accepted, _) => assert_eq!(
                    accepted, is_accepted_by_client,
                    "{} for {verifier:?}: {verdict:?}",
                    case.name
                ),
            }
        }
    }
    let expected = [
        "issued leaf that is a CA for Curl",
        "issued leaf that is a CA for Go",
        "version 1 leaf for Curl",
        "RSA-1024 leaf for Curl",
        "RSA-1024 root for Curl",
        "RSA-1024 root for Go",
        "SHA-1 on the leaf for Curl",
        "P-521 on TLS 1.2",
        "CBC-SHA1 only",
        "CBC-SHA256 only",
        "RSA key exchange only",
    ];
    assert_eq!(
        uninspected, expected,
        "docs/certificates.md lists what cannot be inspected"
    );
}
