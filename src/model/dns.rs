//! DNS lookup results and resolv.conf.

use std::fmt;
use std::net::IpAddr;

use crate::util::collections::unique;
use crate::util::format::format_list;

pub const HOSTS: &str = "/etc/hosts";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LookupResult {
    Addresses(Vec<IpAddr>),
    NxDomain,
    NoAddress,
    /// Such as SERVFAIL or REFUSED.
    Error(String),
    /// Nothing listens there, or there is no route.
    Unreachable,
    Timeout,
}

impl LookupResult {
    pub fn addresses(&self) -> &[IpAddr] {
        if let Self::Addresses(addresses) = self {
            addresses
        } else {
            &[]
        }
    }

    /// The resolver accepts it, and queries no other nameserver.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Addresses(_) | Self::NxDomain | Self::NoAddress)
    }
}

impl fmt::Display for LookupResult {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Addresses(addresses) => f.write_str(&format_list(addresses)),
            Self::NxDomain => f.write_str("no such name (NXDOMAIN)"),
            Self::NoAddress => f.write_str("the name has no address"),
            Self::Error(code) => f.write_str(code),
            Self::Unreachable => {
                f.write_str("no answer: unreachable, or nothing listens on port 53")
            }
            Self::Timeout => f.write_str("no answer: timed out"),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct ResolvConf {
    pub servers: Vec<IpAddr>,
    pub search: Vec<String>,
    pub ndots: usize,
}

impl ResolvConf {
    pub fn parse(text: &str) -> Self {
        let (config, _unknown_options) =
            resolv_conf::Config::parse_with_errors(text.replace('\r', "").as_bytes());
        Self {
            servers: unique(config.nameservers.iter().take(3).map(IpAddr::from)),
            search: config
                .get_last_search_or_domain()
                .map(|domain| domain.trim_matches('.').to_owned())
                .filter(|domain| !domain.is_empty())
                .take(32)
                .collect(),
            ndots: config.ndots as usize,
        }
    }

    /// The full names to try, in order.
    pub fn list_candidates(&self, name: &str) -> Vec<String> {
        if name.ends_with('.') {
            return vec![name.to_owned()];
        }
        let mut names: Vec<String> = self
            .search
            .iter()
            .map(|domain| format!("{name}.{domain}."))
            .collect();
        let is_tried_first = name.matches('.').count() >= self.ndots;
        let index = if is_tried_first { 0 } else { names.len() };
        names.insert(index, format!("{name}."));
        names
    }
}
