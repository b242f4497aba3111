//! Whether `localhost` resolves to a loopback address that this node has.

use std::net::{IpAddr, Ipv6Addr};

use crate::check::host::repairs::{find_repair, may_have_operand, runs_any};
use crate::check::prelude::*;
use crate::model::dns::HOSTS;
use crate::model::linux::env_file::is_unknown;
use crate::model::linux::network::find_hosts_entries;

pub const CHECK: Check = check!(
    "dns.localhost",
    Scope::Node,
    Code,
    list_required_facts,
    evaluate
);

const LOCALHOST: &str = "localhost";
const FILE_EDITORS: [&str; 8] = ["cp", "ed", "install", "ln", "mount", "mv", "perl", "sed"];

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    NotLoopback,
    NoIpv4Entry,
}

fn list_required_facts(_: &Join) -> Vec<FactRequest> {
    vec![FactRequest::File(HOSTS.into()), FactRequest::Interfaces]
}

fn evaluate(context: &Context) -> CheckResult {
    // cloud-init often writes the file on a clone's first boot.
    context.require_non_template()?;
    let join = context.join;
    let planned_hosts = join.effects.get_planned_content(HOSTS).unwrap_or_default();
    let mut addresses = find_hosts_entries(&planned_hosts, LOCALHOST);
    if addresses.is_empty() {
        addresses = find_hosts_entries(context.host.text(HOSTS)?, LOCALHOST);
    }
    let summary = format!("localhost is {} in {HOSTS}", format_list(&addresses));
    let finding = check_addresses(context, &addresses, &summary)?;
    let repair = find_possible_repair(join, &planned_hosts);
    Ok(CheckOutput::new(
        summary,
        finding.map(|finding| finding.with_possible_repair(repair)),
    ))
}

fn check_addresses(
    context: &Context,
    addresses: &[IpAddr],
    summary: &str,
) -> Fact<Option<Finding>> {
    if addresses.is_empty() {
        // Go then queries the nameservers, and some of those answer for localhost.
        let summary = format!("{HOSTS} has no valid entry for localhost");
        return Ok(Some(Finding::warn(Code::NoIpv4Entry, summary)));
    }
    // RKE2 and RKE1 probe their own components at localhost. K3s uses the literal address.
    let requires_localhost = context.join.distro == Distro::Rke2 || !context.join.runs_distro();
    // A connection to 0.0.0.0 reaches the loopback interface too.
    let is_local = |address: &IpAddr| address.is_loopback() || address.is_unspecified();
    let has_ipv4_entry = addresses
        .iter()
        .any(|address| address.is_ipv4() && is_local(address));
    let has_usable_entry =
        has_ipv4_entry || (addresses.iter().any(is_local) && has_ipv6_loopback(context)?);
    let severity = Severity::fail_or_warn(requires_localhost && !has_usable_entry);

    if !addresses.iter().all(is_local) {
        return Ok(Some(Finding::new(severity, Code::NotLoopback, summary)));
    }
    if !has_usable_entry {
        let summary = format!("{summary}, and IPv6 is disabled on the loopback interface");
        return Ok(Some(Finding::new(severity, Code::NoIpv4Entry, summary)));
    }
    if !has_ipv4_entry && requires_localhost && has_ipv4_address(context)? {
        let summary = format!("{summary}, and an IPv4 cluster listens only on 127.0.0.1");
        return Ok(Some(Finding::warn(Code::NoIpv4Entry, summary)));
    }
    Ok(None)
}

fn has_ipv6_loopback(context: &Context) -> Fact<bool> {
    let mut interfaces = context.host.interfaces()?.iter();
    Ok(interfaces.any(|interface| interface.network.addr() == Ipv6Addr::LOCALHOST))
}

fn has_ipv4_address(context: &Context) -> Fact<bool> {
    let interfaces = context.host.interfaces()?.iter();
    let mut addresses = interfaces.map(|interface| interface.network.addr());
    Ok(addresses.any(|address| address.is_ipv4() && !address.is_loopback()))
}

fn find_possible_repair(join: &Join, planned_hosts: &str) -> Option<String> {
    let may_define_localhost = |line: &str| {
        let field_count = line.split_whitespace().count();
        is_unknown(line) && (field_count == 1 || line.contains(LOCALHOST))
    };
    if planned_hosts.lines().any(may_define_localhost) {
        return Some(format!("a write to {HOSTS}"));
    }
    find_repair(join, |step| {
        let enables_ipv6 = step.program == "sysctl"
            && (step.arguments.iter()).any(|argument| argument.ends_with("disable_ipv6=0"));
        enables_ipv6 || (runs_any(step, &FILE_EDITORS) && may_have_operand(step, HOSTS))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{assert_findings, assert_passes, run_check};
    use crate::facts::builder::FactsBuilder;

    /// IPv6 is disabled on it.
    fn build_node(hosts: &str) -> FactsBuilder {
        FactsBuilder::agent(Distro::Rke2).with_file(HOSTS, hosts)
    }

    #[test]
    fn ipv4_entry_passes_even_beside_an_unusable_ipv6_one() {
        assert_passes(&CHECK, build_node("::1 localhost\n127.0.0.1 a localhost"));
    }

    #[test]
    fn mistyped_address_fails_rke2_and_warns_k3s() {
        for (distro, severity) in [
            (Distro::Rke2, Severity::Fail),
            (Distro::K3s, Severity::Warn),
        ] {
            let node = FactsBuilder::agent(distro).with_file(HOSTS, "27.0.0.1 localhost");
            assert_findings(&CHECK, node, &[("not-loopback", severity)]);
        }
    }

    #[test]
    fn remote_address_beside_the_loopback_one_warns() {
        let node = build_node("192.0.2.100 localhost\n127.0.0.1 localhost");
        assert_findings(&CHECK, node, &[("not-loopback", Severity::Warn)]);
    }

    #[test]
    fn missing_or_malformed_entry_warns() {
        for hosts in ["", "127.0.0.1 locahost", "127.0.0.1.1 localhost"] {
            let expected = [("no-ipv4-entry", Severity::Warn)];
            assert_findings(&CHECK, build_node(hosts), &expected);
        }
    }

    #[test]
    fn ipv6_entry_alone_depends_on_the_addresses_of_the_node() {
        let build = || build_node("::1 localhost");
        assert_findings(&CHECK, build(), &[("no-ipv4-entry", Severity::Fail)]);
        let dual_stack = build().with_interfaces(&[("lo", "::1/128"), ("eth0", "192.0.2.9/24")]);
        assert_findings(&CHECK, dual_stack, &[("no-ipv4-entry", Severity::Warn)]);
        let ipv6_only = build().with_interfaces(&[("lo", "::1/128"), ("eth0", "2001:db8::9/64")]);
        assert_passes(&CHECK, ipv6_only);
    }

    #[test]
    fn script_may_correct_the_entry() {
        let build = || build_node("27.0.0.1 localhost");
        assert_passes(
            &CHECK,
            build().with_script_file(HOSTS, "127.0.0.1 localhost"),
        );
        for (step, expected) in [
            ("sed -i s/^27/127/ /etc/hosts", true),
            ("cat /etc/hosts", false),
        ] {
            let output = run_check(&CHECK, build().with_script_step(step)).unwrap();
            assert_eq!(output.findings[0].possible_repair.is_some(), expected);
        }
    }
}
