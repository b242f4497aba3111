//! Gateways that keep some paths from Rancher.

use super::*;

#[test]
fn paths_that_do_not_reach_rancher_are_named() {
    let start_with_path_override = |path: &'static str, respond: fn(&Request) -> Response| {
        start_rancher_with_override(move |request, _| {
            request.path.starts_with(path).then(|| respond(request))
        })
    };
    register(
        &start_with_path_override("/assets/rancher", |_| build_response(200, "<html>")),
        "",
    )
    .assert_findings("server.identity:no-agent");
    register(
        &start_with_path_override("/healthz", |_| build_response(403, "")),
        "",
    )
    .assert_findings("server.identity:path-blocked");
    register(
        &start_with_path_override("/", |_| build_response(200, "<html><title>Sign in</title>")),
        "",
    )
    .assert_findings("server.cacerts:web-page")
    .assert_output_contains("Sign in");
    register(
        &start_with_path_override("/", |_| build_response(503, "No server is available")),
        "",
    )
    .assert_findings("server.cacerts:no-backend");
    register(
        &start_with_path_override("/", |request| {
            build_response(302, "").with_header("location", &request.path)
        }),
        "",
    )
    .assert_findings("server.identity:redirect-loop")
    .assert_output_contains("X-Forwarded-Proto");
}

#[test]
fn gateway_that_denies_only_websocket_handshakes_leaves_the_run_incomplete() {
    let server = start_rancher_with_override(|request, _| {
        request
            .headers
            .contains_key("upgrade")
            .then(|| build_response(403, ""))
    });
    let output = register(&server, "");
    output.assert_findings("~server.token:no-answer");
    assert_eq!(output.status, Some(3));
}

#[test]
fn gateway_that_denies_all_of_v3_fails() {
    let server = start_rancher_with_override(|request, _| {
        request
            .path
            .starts_with("/v3/")
            .then(|| build_response(403, ""))
    });
    register(&server, "").assert_findings("server.token:no-answer");
}

#[test]
fn gateway_that_denies_a_path_of_a_later_stage_is_reported() {
    for (prefix, expected) in [
        ("/v3/connect/agent", "server.identity:path-blocked"),
        ("/version", "server.identity:path-blocked"),
        ("/api/", "server.identity:path-blocked"),
        ("/v3/connect/register", "~server.identity:path-blocked"),
    ] {
        let server = start_rancher_with_override(move |request, _| {
            let is_denied = request.path.starts_with(prefix);
            is_denied.then(|| build_response(403, ""))
        });
        register(&server, "")
            .assert_findings(expected)
            .assert_output_contains(prefix);
    }
}

#[test]
fn login_redirect_at_the_root_path_warns_in_strict_mode() {
    let server = start_rancher_with_override(|request, _| {
        (request.path == "/")
            .then(|| build_response(302, "").with_header("location", "https://127.0.0.1:1/"))
    });
    register(&server, "").assert_findings("~server.identity:path-blocked");
}
