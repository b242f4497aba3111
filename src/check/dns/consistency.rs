//! Whether /etc/hosts and every nameserver agree on the server's names.

use std::net::IpAddr;

use crate::check::analysis::dns::{describe_lookups, list_used_names};
use crate::check::prelude::*;
use crate::facts::dns::NameLookups;

pub const CHECK: Check = check!(
    "dns.consistency",
    Scope::Join,
    Code,
    require_server,
    evaluate
);

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    HostsFileDiffers { name: String },
    NameserversDiffer { name: String },
    NameserverDown,
}

fn evaluate(context: &Context) -> CheckResult {
    let names = list_used_names(context)?;
    let findings: Vec<Finding> = names
        .iter()
        .flat_map(|name| compare_sources(name.lookups))
        .collect();
    if !findings.is_empty() {
        return Ok(CheckOutput::from_findings(findings));
    }
    let mut all_lookups = names.iter().map(|name| name.lookups);
    let Some(lookups) = all_lookups.find(|lookups| !lookups.resolved.addresses().is_empty()) else {
        return blocked(JoinStep::Connecting);
    };
    let is_in_dns = lookups
        .by_server
        .iter()
        .any(|(_, result)| !result.addresses().is_empty());
    Ok(CheckOutput::pass(if is_in_dns {
        format!(
            "no disagreement among /etc/hosts and {}",
            pluralize(lookups.by_server.len(), "nameserver")
        )
    } else {
        format!("only /etc/hosts lists {}", lookups.name)
    }))
}

/// Load balancers return different subsets of one pool, so only disjoint answers disagree.
fn are_disjoint(left: &[IpAddr], right: &[IpAddr]) -> bool {
    !left.iter().any(|address| right.contains(address))
}

fn compare_sources(lookups: &NameLookups) -> Vec<Finding> {
    let name = &lookups.name;
    let (responsive, unresponsive): (Vec<_>, Vec<_>) = lookups
        .by_server
        .iter()
        .partition(|(_, result)| result.is_final());
    let answers: Vec<&[IpAddr]> = responsive
        .iter()
        .map(|(_, result)| result.addresses())
        .collect();
    let mut findings = Vec::new();
    if let Some(dns_addresses) = answers.iter().find(|addresses| !addresses.is_empty()) {
        if !lookups.in_hosts.is_empty() && are_disjoint(&lookups.in_hosts, dns_addresses) {
            let summary = format!(
                "/etc/hosts gives {} for {name}, and DNS gives {}",
                format_list(&lookups.in_hosts),
                format_list(*dns_addresses)
            );
            findings.push(Finding::warn(
                Code::HostsFileDiffers { name: name.clone() },
                summary,
            ));
        }
        if answers
            .iter()
            .any(|addresses| are_disjoint(addresses, dns_addresses))
        {
            let summary = format!("the nameservers disagree about {name}");
            findings.push(Finding::warn(
                Code::NameserversDiffer { name: name.clone() },
                summary,
            ));
        }
    }
    if !unresponsive.is_empty() && !lookups.resolved.addresses().is_empty() {
        let servers = format_list(unresponsive.iter().map(|(server, _)| server));
        findings.push(Finding::warn(
            Code::NameserverDown,
            format!("no usable answer from nameserver {servers}"),
        ));
    }
    findings
        .into_iter()
        .map(|finding| finding.with_evidence_lines(describe_lookups(lookups)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{assert_findings, assert_passes};
    use crate::facts::builder::{FactsBuilder, SERVER_ADDRESS, TestCa};
    use crate::model::dns::LookupResult;

    const OTHER_ADDRESS: [u8; 4] = [192, 0, 2, 99];

    fn build_agent() -> FactsBuilder {
        FactsBuilder::agent(Distro::K3s).with_supervisor(&TestCa::new("ca"))
    }

    fn add_nameserver(result: LookupResult) -> FactsBuilder {
        build_agent()
            .with_lookups(|lookups| lookups.by_server.push(([192, 0, 2, 3].into(), result)))
    }

    #[test]
    fn overlapping_answers_agree() {
        assert_passes(
            &CHECK,
            add_nameserver(LookupResult::Addresses(vec![
                OTHER_ADDRESS.into(),
                SERVER_ADDRESS,
            ])),
        );
    }

    #[test]
    fn a_nameserver_without_the_record_warns() {
        assert_findings(
            &CHECK,
            add_nameserver(LookupResult::NxDomain),
            &[("nameservers-differ", Severity::Warn)],
        );
    }

    #[test]
    fn a_nameserver_that_times_out_warns() {
        assert_findings(
            &CHECK,
            add_nameserver(LookupResult::Timeout),
            &[("nameserver-down", Severity::Warn)],
        );
    }

    #[test]
    fn a_hosts_entry_with_another_address_warns() {
        let builder =
            build_agent().with_lookups(|lookups| lookups.in_hosts = vec![OTHER_ADDRESS.into()]);
        assert_findings(&CHECK, builder, &[("hosts-file-differs", Severity::Warn)]);
    }
}
