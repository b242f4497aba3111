//! Whether a server can reach its external datastore, and has the token that sharing one requires.

use url::Url;

use super::connect::changes_outbound_path;
use crate::check::analysis::server::require_no_pending_vpn;
use crate::check::host::repairs::{find_repair, has_any_argument, may_install_package, runs_any};
use crate::check::prelude::*;
use crate::model::cluster::datastore::{Datastore, EndpointError};
use crate::model::http::RequestError;
use crate::model::proxy::{self, ProxyRules, Route};
use crate::model::tls::rancher::Stage;
use crate::util::url::{format_authority, is_loopback};

pub const CHECK: Check = check!(
    "server.datastore",
    Scope::Distro,
    Code,
    list_required_facts,
    evaluate
);

const ENDPOINT_KEY: &str = "datastore-endpoint";
const DATABASE_NAMES: [&str; 6] = ["postgres", "pgbouncer", "mysql", "mariadb", "etcd", "nats"];

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    Unreachable { addresses: String },
    NoToken,
}

fn get_token_path(join: &Join) -> String {
    format!("{}/server/token", join.get_data_dir())
}

fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    if require_external_datastore(join).is_err() {
        return Vec::new();
    }
    let mut requests = vec![FactRequest::Entry(get_token_path(join))];
    if let Ok(datastore) = parse_datastore(join) {
        requests.extend(datastore.servers.into_iter().map(FactRequest::Tcp));
    }
    requests
}

fn require_external_datastore(join: &Join) -> Fact<()> {
    let settings = &join.settings;
    if join.kind == JoinKind::Template || !join.is_server() || !settings.has(ENDPOINT_KEY) {
        return not_applicable("this node connects to no external datastore");
    }
    if settings.is_enabled("disable-apiserver") || settings.is_enabled("disable-etcd") {
        return not_applicable(
            "a server with disable-apiserver or disable-etcd cannot use an external datastore",
        );
    }
    Ok(())
}

fn parse_datastore(join: &Join) -> Fact<Datastore> {
    let Some(endpoint) = join.settings.get_text(ENDPOINT_KEY) else {
        let reason = "datastore-endpoint is known only when the command runs";
        return undecided(UndecidedCause::Deferred, reason);
    };
    Datastore::parse(endpoint).or_else(|error| match error {
        EndpointError::Local => not_applicable(error.to_string()),
        EndpointError::Ambiguous => inconclusive(error.to_string()),
    })
}

fn evaluate(context: &Context) -> CheckResult {
    require_external_datastore(context.join)?;
    let datastore = match parse_datastore(context.join) {
        Ok(datastore) => datastore,
        Err(reason) if reason.is_undecided() => {
            return combine_results("", [Err(reason), check_token(context)]);
        }
        Err(reason) => return Err(reason),
    };
    let addresses = format_list(datastore.servers.iter().map(format_authority));
    combine_results(
        format!(
            "the datastore at {} accepts connections",
            excerpt(&addresses)
        ),
        [check_connections(context, &datastore), check_token(context)],
    )
}

fn check_connections(context: &Context, datastore: &Datastore) -> Fact<Vec<Finding>> {
    let join = context.join;
    let mut failed_servers = Vec::new();
    let mut evidence = Vec::new();
    for server in &datastore.servers {
        let Err(error) = context.host.tcp(server)? else {
            continue;
        };
        let description = format!("{}: {error}", excerpt(&format_authority(server)));
        if error.is_inconclusive() || *error == RequestError::ForbiddenTarget {
            return inconclusive(description);
        }
        if datastore.honors_proxy && is_proxied(join, server) {
            return inconclusive(format!("{description}; the service will use a proxy"));
        }
        failed_servers.push(server);
        evidence.push(description);
    }
    if failed_servers.is_empty() {
        return Ok(Vec::new());
    }
    require_no_pending_vpn(join)?;
    let addresses = excerpt(&format_list(
        failed_servers.iter().copied().map(format_authority),
    ));
    let severity = Severity::fail_or_warn(failed_servers.len() == datastore.servers.len());
    let summary = format!("the datastore at {addresses} cannot be reached");
    let finding = Finding::new(severity, Code::Unreachable { addresses }, summary)
        .with_evidence_lines(evidence)
        .with_possible_repair(find_possible_repair(join, &failed_servers));
    Ok(vec![finding])
}

fn is_proxied(join: &Join, server: &Url) -> bool {
    let mut url = server.clone();
    url.set_scheme("https").ok();
    proxy::select_route(ProxyRules::Go, join.get_env(Stage::Agent), &url) != Route::Direct
}

/// A step that opens the path to the datastore, or starts one on this node.
fn find_possible_repair(join: &Join, servers: &[&Url]) -> Option<String> {
    let is_local = servers.iter().copied().any(is_loopback);
    find_repair(join, |step| {
        let starts_service = runs_any(step, &["systemctl", "service", "docker", "podman"])
            && has_any_argument(step, &["start", "restart", "--now", "run", "up"]);
        let names_database = (step.arguments.iter())
            .any(|argument| DATABASE_NAMES.iter().any(|name| argument.contains(name)));
        changes_outbound_path(step)
            || may_install_package(step, &DATABASE_NAMES)
            || (starts_service && (is_local || names_database))
    })
}

/// Only a query could show whether the datastore is empty, in which case the server generates a token.
fn check_token(context: &Context) -> Fact<Vec<Finding>> {
    let join = context.join;
    // With `server` set, join.config reports the missing token.
    let lacks_token = matches!(join.token, Err(Unavailable::NotApplicable(_)));
    if !lacks_token || context.host.exists(&get_token_path(join))? {
        return Ok(Vec::new());
    }
    let summary = "no token is set, so this server cannot share the datastore with another";
    Ok(vec![Finding::warn(Code::NoToken, summary)])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{assert_findings, assert_passes, assert_undecided, run_check};
    use crate::facts::builder::FactsBuilder;
    use crate::facts::request::Observation;
    use crate::model::cluster::token::Token;

    const POSTGRES: &str = "postgres://k3s:Zq8Lm3Xv9Tp@db.test/k3s";
    const ETCD: &str = "https://a.test:2379,https://b.test:2379";

    /// The first `refused_count` servers of `endpoint` refuse connections.
    fn build_server(endpoint: &str, refused_count: usize) -> FactsBuilder {
        let mut builder = FactsBuilder::server(Distro::K3s)
            .with_config(&format!("{ENDPOINT_KEY}: {endpoint}"))
            .with_join(|join| join.token = Ok(Token::opaque("token-0001")));
        let servers = Datastore::parse(endpoint).map_or_default(|datastore| datastore.servers);
        for (index, server) in servers.into_iter().enumerate() {
            let result = if index < refused_count {
                Err(RequestError::Refused)
            } else {
                Ok(())
            };
            builder =
                builder.with_observation(FactRequest::Tcp(server), Ok(Observation::Tcp(result)));
        }
        builder
    }

    #[test]
    fn reachable_datastore_passes() {
        assert_passes(&CHECK, build_server(POSTGRES, 0));
    }

    #[test]
    fn unreachable_datastore_fails_without_printing_the_password() {
        let expected = [("unreachable", Severity::Fail)];
        assert_findings(&CHECK, build_server(POSTGRES, 1), &expected);
        let output = run_check(&CHECK, build_server(POSTGRES, 1));
        assert!(!format!("{output:?}").contains("Zq8Lm3Xv9Tp"));
    }

    #[test]
    fn one_unreachable_member_of_two_warns() {
        let expected = [("unreachable", Severity::Warn)];
        assert_findings(&CHECK, build_server(ETCD, 1), &expected);
    }

    #[test]
    fn proxied_etcd_and_an_ambiguous_host_are_undecided() {
        let proxied = build_server(ETCD, 2).with_join(|join| {
            let env = [("HTTPS_PROXY".to_owned(), "http://proxy.test".to_owned())];
            join.stage_env.insert(Stage::Agent, env.into());
        });
        for builder in [proxied, build_server("postgres://u:1/2@db.test/k3s", 0)] {
            assert_undecided(&CHECK, builder, UndecidedCause::Inconclusive);
        }
    }

    #[test]
    fn only_a_step_that_starts_the_database_is_a_possible_repair() {
        for (step, expected) in [
            ("docker run -d postgres:17", true),
            ("systemctl start sshd", false),
        ] {
            let builder = build_server(POSTGRES, 1).with_script_step(step);
            let output = run_check(&CHECK, builder).unwrap();
            assert_eq!(output.findings[0].possible_repair.is_some(), expected);
        }
    }

    #[test]
    fn missing_token_warns_unless_the_server_has_saved_one() {
        let build = || build_server(POSTGRES, 0).with_join(|join| join.token = not_applicable(""));
        assert_findings(&CHECK, build(), &[("no-token", Severity::Warn)]);
        assert_passes(
            &CHECK,
            build().with_file("/var/lib/rancher/k3s/server/token", "a"),
        );
    }
}
