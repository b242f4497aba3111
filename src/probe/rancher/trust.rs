//! Decides whether the token may be sent, and to which certificates.

use super::routes::get_main_stage;
use crate::facts::sample::Sample;
use crate::join::{Join, JoinKind};
use crate::model::tls::rancher::{Checksum, TrustConfig};
use crate::model::tls::trust::{Trust, Verifier};
use crate::util::fact::{Fact, JoinStep, UndecidedCause, blocked, missing, undecided};

/// The trust under which the real client would send the token to `host`, if it would get that far.
pub fn select_token_trust(
    join: &Join,
    config: &TrustConfig,
    sample: &Sample,
    host: &str,
) -> Fact<Trust> {
    let host_trust = Trust::new(Verifier::Curl, &[&config.stores.first_fetch], host);
    let is_insecure = join.fetch.as_ref().is_some_and(|fetch| fetch.insecure);
    if join.kind == JoinKind::Import {
        return Ok(match config.setting {
            Some(ca) if is_insecure => Trust::new(
                Verifier::Curl,
                &[&ca.store, &config.stores.first_fetch],
                host,
            ),
            _ => host_trust,
        });
    }
    if config.find_abort_reason(&sample.chain, host).is_some() {
        return blocked(JoinStep::Verifying);
    }
    if join.checksum == Checksum::Computed && !config.discards_checksum(&sample.chain, host) {
        return undecided(
            UndecidedCause::Deferred,
            "the token is sent only to a verified server, and the script computes --ca-checksum",
        );
    }
    // The checksum in a downloaded script proves nothing unless the download was verified, or the user waived that.
    let relies_on_download = join.checksum == Checksum::Absent
        && join.kind == JoinKind::SystemAgent
        && join.script_header.is_none();
    if relies_on_download
        && !is_insecure
        && !host_trust
            .verify_chain(&sample.chain, config.time)
            .is_accepted()
    {
        return match join.fetch {
            Some(_) => blocked(JoinStep::Verifying),
            None => missing("the token is sent only to a verified server: pass --ca-checksum"),
        };
    }
    Ok(config.build_trust(get_main_stage(join.kind), &sample.chain, host))
}
