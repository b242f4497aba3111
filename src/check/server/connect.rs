//! Whether each of the server's addresses accepts a connection.

mod handshake;

use std::net::IpAddr;

use crate::check::analysis::server::{
    attach_undecided, classify_inconclusive_error, describe_target, require_conclusive_samples,
    require_no_pending_vpn,
};
use crate::check::prelude::*;
use crate::facts::dns::NameLookups;
use crate::facts::sample::Target;
use crate::join::script::effects::{ScriptStep, is_opaque};
use crate::model::http::RequestError;
use crate::model::proxy::{Route, explain_unused_proxy};
use crate::util::url::get_port;

pub const CHECK: Check = check!(
    "server.connect",
    Scope::Join,
    Code,
    require_server,
    evaluate
);

const HOSTS_FILE: &str = "/etc/hosts";

/// `partly`: another address of the same name accepts connections.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    Refused {
        port: u16,
        partly: bool,
        from_setting: bool,
    },
    Dropped {
        port: u16,
        partly: bool,
        from_setting: bool,
    },
    Unreachable {
        port: u16,
        partly: bool,
        from_setting: bool,
    },
    Stalled {
        port: u16,
    },
    MetadataAddress,
    #[serde(rename = "http2-broken")]
    Http2Broken,
    LargeClientHello,
}

fn evaluate(context: &Context) -> CheckResult {
    let server = context.get_server()?;
    let main_target = server.main_target();
    if !main_target.was_reached() {
        require_no_pending_vpn(context.join)?;
    }
    let mut findings = Vec::new();
    let mut undecided_reason = None;
    for target in &server.targets {
        // When another stage reaches the URL by another route, network.proxy reports the cause.
        let has_other_route = server
            .targets
            .iter()
            .any(|other| other.url == target.url && other.was_reached());
        if target.was_reached() || !has_other_route {
            findings.extend(list_findings(context, target));
        }
        findings.extend(handshake::list_findings(context, target));
        if std::ptr::eq(target, main_target) || context.is_target_required(target) {
            undecided_reason = undecided_reason.or(require_connection(target).err());
        }
    }
    let output = CheckOutput::new(describe_connections(main_target), findings);
    attach_undecided(output, undecided_reason)
}

fn require_connection(target: &Target) -> Fact<()> {
    if matches!(target.route, Route::Computed(_)) {
        return require_conclusive_samples(target);
    }
    if !target.was_reached() {
        return blocked(JoinStep::Connecting);
    }
    match target.find_inconclusive_error() {
        Some(error @ RequestError::Local(_)) => Err(classify_inconclusive_error(target, error)),
        _ => Ok(()),
    }
}

fn describe_connections(target: &Target) -> String {
    if target.route != Route::Direct {
        return format!(
            "connected to {} through {}",
            target.authority(),
            target.route
        );
    }
    let open_sockets = target
        .list_addresses()
        .into_iter()
        .filter(|address| find_connection_error(target, Some(*address)).is_none())
        .map(|address| target.format_socket_address(Some(address)));
    format!("connected to {}", format_list(open_sockets))
}

/// The last error at `address`, if no connection to it reached the server.
fn find_connection_error(target: &Target, address: Option<IpAddr>) -> Option<&RequestError> {
    let mut last_error = None;
    for sample in target
        .samples
        .iter()
        .filter(|sample| sample.address == address)
    {
        last_error = Some(
            sample
                .response
                .error()
                .filter(|error| error.is_before_tls())?,
        );
    }
    last_error
}

fn list_findings(context: &Context, target: &Target) -> Vec<Finding> {
    let partly = target.was_reached();
    let addresses = unique(target.samples.iter().map(|sample| sample.address));
    let mut errors = Vec::new();
    for &address in &addresses {
        let Some(error) = find_connection_error(target, address) else {
            continue;
        };
        // A client with no IPv6 route tries the next address without a delay.
        let is_unrouted_ipv6 =
            *error == RequestError::Unreachable && address.is_some_and(|address| address.is_ipv6());
        if !(partly && is_unrouted_ipv6) {
            errors.push((address, error));
        }
    }

    let (port, from_setting) = (get_port(&target.url), target.from_setting);
    let mut findings = Vec::new();
    for (error, group) in group_by(errors, |(_, error)| *error) {
        let code = match error {
            RequestError::Refused => Code::Refused {
                port,
                partly,
                from_setting,
            },
            RequestError::ConnectTimeout => Code::Dropped {
                port,
                partly,
                from_setting,
            },
            RequestError::Unreachable => Code::Unreachable {
                port,
                partly,
                from_setting,
            },
            RequestError::HandshakeTimeout => Code::Stalled { port },
            RequestError::ForbiddenTarget => Code::MetadataAddress,
            _ => continue,
        };
        // Clients try the next address only when the TCP connection fails.
        let has_fallback = partly && *error != RequestError::HandshakeTimeout;
        let severity = Severity::fail_or_warn(context.is_target_required(target) && !has_fallback);
        let sockets = format_list(
            group
                .iter()
                .map(|(address, _)| target.format_socket_address(*address)),
        );
        let mut summary = format!("{sockets}: {error}");
        if partly {
            summary += &format!(" ({} of {} addresses)", group.len(), addresses.len());
        }
        findings.push(
            Finding::new(severity, code, summary)
                .with_evidence(format!(
                    "{} is needed by {}",
                    describe_target(target),
                    format_list(&target.stages)
                ))
                .with_evidence_lines(find_hosts_entry(context, target).map(describe_hosts_entry))
                .with_evidence_lines(describe_unused_proxy(context.join, target))
                .with_possible_repair(find_repair(context, target, error)),
        );
    }
    findings
}

/// A step of the script that changes the server's address, or the network path to it.
fn find_repair(context: &Context, target: &Target, error: &RequestError) -> Option<String> {
    let effects = &context.join.effects;
    if let Some(hosts) = effects.get_planned_content(HOSTS_FILE) {
        let name = target.name();
        let adds_name = find_hosts_entry(context, target).is_none()
            && hosts.split_whitespace().any(|word| word == name);
        if target.url.domain().is_some() && (adds_name || is_opaque(&hosts)) {
            return Some(format!("a write to {HOSTS_FILE}"));
        }
    }
    if !matches!(
        error,
        RequestError::ConnectTimeout | RequestError::Unreachable
    ) {
        return None;
    }
    effects
        .steps
        .iter()
        .find(|step| changes_outbound_path(step))
        .map(ToString::to_string)
}

/// Whether `step` adds a route, starts a VPN, or permits outbound traffic.
pub(super) fn changes_outbound_path(step: &ScriptStep) -> bool {
    const NETWORK_UNITS: [&str; 8] = [
        "wg-quick",
        "openvpn",
        "tailscaled",
        "zerotier",
        "netbird",
        "networking",
        "NetworkManager",
        "systemd-networkd",
    ];
    let has_any = |words: &[&str]| {
        step.arguments
            .iter()
            .any(|argument| words.contains(&argument.as_str()))
    };
    match step.program.as_str() {
        "ip" => has_any(&["add", "replace", "change", "set"]),
        "route" => has_any(&["add"]),
        "tailscale" | "wg-quick" | "netbird" | "nmcli" | "networkctl" => has_any(&["up"]),
        "zerotier-cli" => has_any(&["join"]),
        "netplan" => has_any(&["apply"]),
        "ifup" | "dhclient" | "openvpn" => true,
        "ufw" => has_any(&["allow"]) && has_any(&["out", "outgoing"]),
        "iptables" | "ip6tables" => has_any(&["OUTPUT"]) && has_any(&["ACCEPT", "-F", "-D"]),
        "systemctl" => {
            has_any(&["start", "restart", "--now"])
                && step
                    .arguments
                    .iter()
                    .any(|argument| NETWORK_UNITS.iter().any(|unit| argument.starts_with(unit)))
        }
        _ => false,
    }
}

fn describe_unused_proxy(join: &Join, target: &Target) -> Option<String> {
    if target.route != Route::Direct {
        return None;
    }
    let reason = explain_unused_proxy(join.get_env(*target.stages.first()?))?;
    if join.kind == JoinKind::Direct {
        return Some(
            "RKE2 and K3s reach their servers directly, unless an agent is told to use the proxy"
                .to_owned(),
        );
    }
    Some(reason.to_string())
}

fn find_hosts_entry<'a>(context: &Context<'a>, target: &Target) -> Option<&'a NameLookups> {
    context
        .get_names()
        .ok()?
        .iter()
        .find(|lookups| lookups.name == target.name() && !lookups.in_hosts.is_empty())
}

fn describe_hosts_entry(lookups: &NameLookups) -> String {
    let dns_result = lookups
        .by_server
        .iter()
        .map(|(_, result)| result)
        .find(|result| !result.addresses().is_empty());
    format!(
        "the address comes from {HOSTS_FILE}{}",
        dns_result.map_or_default(|result| format!("; DNS gives {result}"))
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::analysis::server::testing::*;
    use crate::check::testing::*;
    use crate::facts::builder::FactsBuilder;
    use crate::facts::sample::CacertsResponse;

    fn fail_one_address(address: &str, error: RequestError) -> FactsBuilder {
        build_agent_join().with_samples(|samples| {
            samples[0].address = address.parse().ok();
            samples[0].response = CacertsResponse::Failed(error);
        })
    }

    #[test]
    fn reachable_server_passes() {
        assert_passes(&CHECK, build_agent_join());
    }

    #[test]
    fn each_connection_error_fails() {
        for (error, code) in [
            (RequestError::Refused, "refused"),
            (RequestError::ConnectTimeout, "dropped"),
            (RequestError::Unreachable, "unreachable"),
            (RequestError::HandshakeTimeout, "stalled"),
            (RequestError::ForbiddenTarget, "metadata-address"),
        ] {
            assert_findings(
                &CHECK,
                fail_all_connections(build_agent_join(), error),
                &[(code, Severity::Fail)],
            );
        }
    }

    #[test]
    fn one_bad_address_fails_only_when_the_handshake_stalls() {
        assert_findings(
            &CHECK,
            fail_one_address("192.0.2.11", RequestError::Refused),
            &[("refused", Severity::Warn)],
        );
        assert_findings(
            &CHECK,
            fail_one_address("192.0.2.11", RequestError::HandshakeTimeout),
            &[("stalled", Severity::Fail)],
        );
        assert_passes(
            &CHECK,
            fail_one_address("2001:db8::1", RequestError::Unreachable),
        );
    }

    #[test]
    fn computed_proxy_is_deferred_at_any_required_stage() {
        assert_undecided(
            &CHECK,
            build_computed_proxy_join(),
            UndecidedCause::Deferred,
        );
        let builder = build_rancher_join().with_server(|server| {
            let route = Route::Computed("HTTPS_PROXY".into());
            server.targets.push(Target {
                route,
                ..server.main_target().clone()
            });
        });
        assert_undecided(&CHECK, builder, UndecidedCause::Deferred);
    }

    #[test]
    fn local_error_is_transient() {
        let builder = fail_all_connections(
            build_agent_join(),
            RequestError::Local("too many open files".into()),
        );
        assert_undecided(&CHECK, builder, UndecidedCause::Transient);
    }

    #[test]
    fn server_behind_a_vpn_that_k3s_starts_is_inconclusive() {
        let builder = build_server_join(Distro::K3s).with_config("vpn-auth-file: /etc/vpn");
        assert_undecided(
            &CHECK,
            fail_all_connections(builder, RequestError::Unreachable),
            UndecidedCause::Inconclusive,
        );
    }

    #[test]
    fn only_a_step_that_changes_the_outbound_path_is_a_possible_repair() {
        for (step, is_repair) in [
            ("tailscale up", true),
            ("ip route add 192.0.2.0/24 via 10.0.0.1", true),
            ("systemctl enable --now wg-quick@wg0", true),
            ("ip route show", false),
            ("ufw allow 9345", false),
        ] {
            let builder = fail_all_connections(build_agent_join(), RequestError::Unreachable)
                .with_script_step(step);
            let output = run_check(&CHECK, builder).unwrap();
            assert_eq!(
                output.findings[0].possible_repair.is_some(),
                is_repair,
                "{step}"
            );
        }
    }
}
