//! Generates certificates for unit tests.

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, IsCa, KeyPair,
    KeyUsagePurpose,
};

use super::certificate::Der;
use super::rancher::Ca;

/// A time at which every generated certificate is valid, in Unix seconds.
pub const TEST_TIME: i64 = 1_767_225_600;

pub struct TestIssuer(CertifiedIssuer<'static, KeyPair>);

fn build_parameters(common_name: &str, names: &[&str]) -> CertificateParams {
    let names: Vec<String> = names.iter().map(ToString::to_string).collect();
    let mut parameters = CertificateParams::new(names).unwrap();
    parameters.distinguished_name = DistinguishedName::new();
    parameters
        .distinguished_name
        .push(DnType::CommonName, common_name);
    parameters
}

fn build_ca_parameters(common_name: &str) -> CertificateParams {
    let mut parameters = build_parameters(common_name, &[]);
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    parameters.use_authority_key_identifier_extension = true;
    parameters
}

impl TestIssuer {
    pub fn create_root(common_name: &str) -> Self {
        Self(
            CertifiedIssuer::self_signed(
                build_ca_parameters(common_name),
                KeyPair::generate().unwrap(),
            )
            .unwrap(),
        )
    }

    pub fn create_root_without_key_usage(common_name: &str) -> Self {
        let mut parameters = build_ca_parameters(common_name);
        parameters.key_usages.clear();
        Self(CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn issue_ca(&self, common_name: &str) -> Self {
        Self(
            CertifiedIssuer::signed_by(
                build_ca_parameters(common_name),
                KeyPair::generate().unwrap(),
                &self.0,
            )
            .unwrap(),
        )
    }

    pub fn issue_leaf(&self, common_name: &str, names: &[&str]) -> Der {
        self.issue_leaf_with(common_name, names, |_| {})
    }

    pub fn issue_leaf_with(
        &self,
        common_name: &str,
        names: &[&str],
        edit: impl FnOnce(&mut CertificateParams),
    ) -> Der {
        let mut parameters = build_parameters(common_name, names);
        edit(&mut parameters);
        parameters
            .signed_by(&KeyPair::generate().unwrap(), &self.0)
            .unwrap()
            .der()
            .clone()
    }

    pub fn get_pem(&self) -> String {
        self.0.pem()
    }

    pub fn get_der(&self) -> Der {
        self.0.der().clone()
    }

    pub fn to_ca(&self) -> Ca {
        Ca::parse(self.get_pem().as_bytes()).unwrap()
    }
}
