//! Every combination of mode, /cacerts, checksum and chain, stage by stage.

use super::*;
use crate::model::tls::testing::{TEST_TIME, TestIssuer};

const NAME: &str = "rancher.test";

/// The mode, /cacerts, the checksum and the certificate's issuer; then the result for the script, the agent and the pod.
/// The issuer is the CA at /cacerts (own), that CA in the host's trust store too (both), one that the site added to
/// the host (site), a public one, or none of these (other).
const TABLE: &str = "
strict  empty  none    public  no-checksum
strict  empty  wrong   public  no-ca
strict  pem    erased  own     no-checksum
strict  pem    wrong   own     mismatch
strict  pem    upper   own     mismatch
strict  pem    valid   own     ok ok ok
strict  pem    valid   both    ok ok ok
strict  pem    valid   public  ok rejected rejected
strict  pem    valid   other   rejected rejected rejected
strict  html   valid   own     not-pem
strict  html   none    own     no-checksum
system  empty  none    public  ok ok ok
system  empty  wrong   public  ok ok ok
system  empty  none    site    ok ok rejected
system  empty  none    other   rejected rejected rejected
system  empty  wrong   other   no-ca
system  pem    wrong   both    ok ok ok
system  pem    wrong   public  ok ok ok
system  pem    valid   site    ok ok rejected
system  pem    valid   own     ok ok ok
system  pem    wrong   own     mismatch
system  pem    erased  own     rejected ok ok
system  pem    valid   other   rejected rejected rejected
system  html   valid   public  ok ok ok
system  html   valid   own     not-pem
system  html   none    own     rejected ok ok
";

fn describe_results(config: &TrustConfig, chain: &[Der]) -> Vec<&'static str> {
    let verify_stage = |stage| {
        let result = config
            .build_trust(stage, chain, NAME)
            .verify_chain(chain, config.time);
        if result.is_accepted() {
            "ok"
        } else {
            "rejected"
        }
    };
    match config.find_abort_reason(chain, NAME) {
        Some(AbortReason::StrictWithoutChecksum) => vec!["no-checksum"],
        Some(AbortReason::ChecksumWithoutCa) => vec!["no-ca"],
        Some(AbortReason::NotACertificate) => vec!["not-pem"],
        Some(AbortReason::WrongChecksum(_)) => vec!["mismatch"],
        None => [Stage::Script, Stage::Agent, Stage::Pod]
            .map(verify_stage)
            .to_vec(),
    }
}

#[test]
fn each_stage_decides_as_the_real_client_does() {
    let [own_ca, site_ca, public_ca, other_ca] =
        ["Own", "Site", "Public", "Other"].map(TestIssuer::create_root);
    for row in TABLE.trim().lines() {
        let fields: Vec<&str> = row.split_whitespace().collect();
        let [mode, cacerts, checksum, issuer, ref expected @ ..] = fields[..] else {
            panic!("too few fields in {row}");
        };
        let issuing_ca = match issuer {
            "site" => &site_ca,
            "public" => &public_ca,
            "other" => &other_ca,
            _ => &own_ca,
        };
        let mut host_certificates = vec![public_ca.get_der(), site_ca.get_der()];
        if issuer == "both" {
            host_certificates.push(own_ca.get_der());
        }
        let host_store = TrustStore::from(host_certificates);
        let stores = TrustStores {
            first_fetch: host_store.clone(),
            script: host_store.clone(),
            agent: host_store,
            public: [public_ca.get_der()].into(),
            curl_reads_ca_directory: true,
        };
        let setting = if cacerts == "empty" {
            Ca::parse(b"").unwrap()
        } else {
            own_ca.to_ca()
        };
        let config = TrustConfig {
            is_strict: mode == "strict",
            is_pod_strict: mode == "strict",
            served: if cacerts == "html" {
                None
            } else {
                Some(&setting)
            },
            setting: Some(&setting),
            checksum: match checksum {
                "none" => Checksum::Absent,
                "erased" => Checksum::Erased,
                "valid" => Checksum::Given(own_ca.to_ca().checksum()),
                "upper" => Checksum::Given(own_ca.to_ca().checksum().to_uppercase()),
                _ => Checksum::Given(other_ca.to_ca().checksum()),
            },
            is_container: false,
            stores: &stores,
            time: TEST_TIME,
        };
        let chain = [issuing_ca.issue_leaf(NAME, &[NAME])];
        assert_eq!(describe_results(&config, &chain), expected, "{row}");
    }
}
