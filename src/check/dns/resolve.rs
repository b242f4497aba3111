//! Whether each name of the server resolves for Go's resolver.

use crate::check::analysis::dns::{UsedName, describe_lookups, list_used_names};
use crate::check::analysis::node::steps::{
    applies_network_config, find_started_vpn, list_started_units,
};
use crate::check::prelude::*;
use crate::facts::dns::NameLookups;
use crate::join::script::effects::{Effects, ScriptStep, is_opaque};
use crate::model::dns::{HOSTS, LookupResult, ResolvConf};
use crate::model::linux::env_file::is_unknown;
use crate::model::proxy::Route;

pub const CHECK: Check = check!(
    "dns.resolve",
    Scope::Join,
    Code,
    list_required_facts,
    evaluate
);

const RESOLV_CONF: &str = "/etc/resolv.conf";

/// Services that own resolv.conf, or serve DNS on the node.
const RESOLVER_UNITS: [&str; 4] = ["systemd-resolved", "resolvconf", "dnsmasq", "unbound"];

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    UnknownName { name: String },
    ServerUrlUnknown { name: String },
    NameserverError { name: String, nameserver: String },
    NoAnswer { name: String },
    NoNameserver { name: String },
}

fn list_required_facts(_: &Join) -> Vec<FactRequest> {
    vec![FactRequest::Server, FactRequest::File(RESOLV_CONF.into())]
}

fn evaluate(context: &Context) -> CheckResult {
    let names = list_used_names(context)?;
    let mut findings = Vec::new();
    for name in &names {
        if let Some(finding) = diagnose(name) {
            findings.push(
                finding.with_possible_repair(find_possible_repair(context, &name.lookups.name)),
            );
        } else if replaces_nameservers(&context.join.effects, name.lookups) {
            let reason = format!(
                "the script replaces the nameservers that resolve {}",
                name.lookups.name
            );
            return undecided(UndecidedCause::Deferred, reason);
        }
    }
    // Where only the stages with a proxy reach the server, the missing proxy is the cause.
    let is_reached_by_proxy = context.get_server().is_ok_and(|server| {
        server
            .targets
            .iter()
            .any(|target| target.route != Route::Direct && target.was_reached())
    });
    if is_reached_by_proxy
        && !findings.is_empty()
        && names.iter().all(|name| !name.lookups.from_setting)
    {
        return blocked(JoinStep::Connecting);
    }
    let results: Vec<_> = names
        .iter()
        .map(|name| format!("{} is {}", name.lookups.name, name.lookups.resolved))
        .collect();
    Ok(CheckOutput::new(results.join("; "), findings))
}

fn diagnose(
    &UsedName {
        lookups,
        is_required,
    }: &UsedName,
) -> Option<Finding> {
    let name = lookups.name.clone();
    let (code, cause) = match (&lookups.resolved, lookups.by_server.first()) {
        (LookupResult::Addresses(_), _) => return None,
        (_, None) => (
            Code::NoNameserver { name },
            "/etc/resolv.conf names no nameserver".to_owned(),
        ),
        (LookupResult::NxDomain | LookupResult::NoAddress, _) => {
            let code = if lookups.from_setting {
                Code::ServerUrlUnknown { name }
            } else {
                Code::UnknownName { name }
            };
            (code, lookups.resolved.to_string())
        }
        (LookupResult::Error(response_code), Some((nameserver, _))) => (
            Code::NameserverError {
                name,
                nameserver: nameserver.to_string(),
            },
            response_code.clone(),
        ),
        (LookupResult::Unreachable | LookupResult::Timeout, _) => {
            (Code::NoAnswer { name }, "no nameserver answers".to_owned())
        }
    };
    let origin = if lookups.from_setting {
        ", from Rancher's server-url setting,"
    } else {
        ""
    };
    let summary = format!("{}{origin} does not resolve: {cause}", lookups.name);
    let mut evidence = describe_lookups(lookups);
    if !lookups.other_sources.is_empty() {
        let sources = format_list(&lookups.other_sources);
        evidence.push(format!(
            "the shell also queries {sources} (nsswitch.conf), which the agent cannot"
        ));
    }
    Some(
        Finding::new(Severity::fail_or_warn(is_required), code, summary)
            .with_evidence_lines(evidence),
    )
}

/// The name resolves now, but only through nameservers that the script removes from resolv.conf.
fn replaces_nameservers(effects: &Effects, lookups: &NameLookups) -> bool {
    let Some(planned) = effects.get_planned_content(RESOLV_CONF) else {
        return false;
    };
    if is_unknown(&planned) || !lookups.in_hosts.is_empty() || lookups.by_server.is_empty() {
        return false;
    }
    let planned_servers = ResolvConf::parse(&planned).servers;
    !lookups
        .by_server
        .iter()
        .any(|(server, _)| planned_servers.contains(server))
}

fn find_possible_repair(context: &Context, name: &str) -> Option<String> {
    let effects = &context.join.effects;
    if let Some(planned) = effects.get_planned_content(RESOLV_CONF) {
        let current = ResolvConf::parse(context.host.text(RESOLV_CONF).unwrap_or_default());
        let is_value_unknown = is_opaque(&planned)
            || planned
                .lines()
                .any(|line| is_unknown(line) && !line.starts_with("options"));
        let planned = ResolvConf::parse(&planned);
        let is_changed = planned.servers != current.servers
            || planned.list_candidates(name) != current.list_candidates(name);
        if is_value_unknown || is_changed {
            return Some(format!("a write to {RESOLV_CONF}"));
        }
    }
    // The probe has already applied the lines whose address and names are known.
    let may_list_name = |line: &str| {
        let mut fields = line.split_whitespace().peekable();
        // A loopback line with a computed name is the node's own hostname.
        let is_loopback = fields
            .next()
            .is_some_and(|address| address.starts_with("127."));
        is_unknown(line)
            && !is_loopback
            && (fields.peek().is_none() || fields.any(|field| field == name || is_unknown(field)))
    };
    if effects
        .get_planned_content(HOSTS)
        .is_some_and(|text| text.lines().any(may_list_name))
    {
        return Some(format!("a write to {HOSTS}"));
    }
    effects
        .steps
        .iter()
        .find(|step| may_change_resolver(step))
        .map(ToString::to_string)
}

fn may_change_resolver(step: &ScriptStep) -> bool {
    let has_argument = |expected: &[&str]| {
        step.arguments
            .iter()
            .any(|argument| expected.contains(&argument.as_str()))
    };
    match step.program.as_str() {
        "resolvconf" | "netconfig" => true,
        "resolvectl" => has_argument(&["dns", "domain", "revert"]) && step.arguments.len() > 2,
        _ => {
            applies_network_config(step)
                || find_started_vpn(step).is_some()
                || list_started_units(step)
                    .iter()
                    .any(|unit| RESOLVER_UNITS.contains(unit))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{assert_findings, assert_passes, assert_undecided, run_check};
    use crate::facts::builder::{FactsBuilder, TestCa};
    use crate::shell::UNKNOWN;

    fn build_agent() -> FactsBuilder {
        FactsBuilder::agent(Distro::K3s).with_supervisor(&TestCa::new("ca"))
    }

    fn build_with_result(result: LookupResult) -> FactsBuilder {
        build_agent().with_lookups(|lookups| lookups.resolved = result)
    }

    fn has_possible_repair(edit: impl FnOnce(FactsBuilder) -> FactsBuilder) -> bool {
        let output = run_check(&CHECK, edit(build_with_result(LookupResult::NxDomain))).unwrap();
        output.findings[0].possible_repair.is_some()
    }

    #[test]
    fn a_name_that_resolves_passes() {
        assert_passes(&CHECK, build_agent());
    }

    #[test]
    fn each_lookup_error_has_its_code() {
        for (result, code) in [
            (LookupResult::NxDomain, "unknown-name"),
            (LookupResult::Error("SERVFAIL".into()), "nameserver-error"),
            (LookupResult::Timeout, "no-answer"),
        ] {
            assert_findings(&CHECK, build_with_result(result), &[(code, Severity::Fail)]);
        }
        let builder = build_with_result(LookupResult::Unreachable)
            .with_lookups(|lookups| lookups.by_server.clear());
        assert_findings(&CHECK, builder, &[("no-nameserver", Severity::Fail)]);
        let builder = build_with_result(LookupResult::NxDomain)
            .with_lookups(|lookups| lookups.from_setting = true);
        assert_findings(&CHECK, builder, &[("server-url-unknown", Severity::Fail)]);
    }

    #[test]
    fn only_a_write_that_changes_the_lookup_may_repair_it() {
        for (path, text, expected) in [
            (
                RESOLV_CONF,
                "nameserver 192.0.2.2\noptions timeout:2\n".to_owned(),
                false,
            ),
            (RESOLV_CONF, "nameserver 192.0.2.3\n".to_owned(), true),
            (
                RESOLV_CONF,
                "nameserver 192.0.2.2\nsearch corp.test\n".to_owned(),
                true,
            ),
            (
                RESOLV_CONF,
                format!("nameserver 192.0.2.2\nnameserver {UNKNOWN}\n"),
                true,
            ),
            (HOSTS, format!("{UNKNOWN} other.example.test\n"), false),
            (HOSTS, format!("{UNKNOWN} cluster.example.test\n"), true),
            (HOSTS, format!("{UNKNOWN}\n"), true),
            (HOSTS, format!("127.0.1.1 {UNKNOWN}\n"), false),
        ] {
            assert_eq!(
                has_possible_repair(|builder| builder.with_script_file(path, &text)),
                expected,
                "{path}: {text}"
            );
        }
    }

    #[test]
    fn only_a_step_that_reconfigures_the_resolver_may_repair_it() {
        for (step, expected) in [
            ("resolvectl dns eth0 192.0.2.3", true),
            ("resolvectl status", false),
            ("systemctl restart systemd-resolved", true),
            ("systemctl restart chronyd", false),
            ("tailscale up", true),
        ] {
            assert_eq!(
                has_possible_repair(|builder| builder.with_script_step(step)),
                expected,
                "{step}"
            );
        }
    }

    #[test]
    fn a_script_that_replaces_every_nameserver_leaves_the_name_undecided() {
        let builder = build_agent().with_script_file(RESOLV_CONF, "nameserver 192.0.2.3\n");
        assert_undecided(&CHECK, builder, UndecidedCause::Deferred);
        assert_passes(
            &CHECK,
            build_agent()
                .with_script_file(RESOLV_CONF, "nameserver 192.0.2.2\nnameserver 192.0.2.3\n"),
        );
    }
}
