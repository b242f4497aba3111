//! Whether RKE2's installer will accept the local artifacts.

use super::Code;
use crate::check::analysis::node::steps::find_repair_step;
use crate::check::prelude::*;
use crate::facts::download::ArtifactKind;

/// The programs that may replace a file without naming it.
const BULK_COPIERS: [&str; 7] = ["tar", "unzip", "mount", "rsync", "scp", "aws", "gsutil"];

pub(super) fn evaluate_checksums(context: &Context) -> Fact<Vec<Finding>> {
    let repair = find_repair_step(context.join, |step| {
        BULK_COPIERS.contains(&step.program.as_str())
    });
    let mut findings = Vec::new();
    for artifact in context.get_artifacts()? {
        let (path, displayed_path) = (artifact.path.clone(), excerpt(&artifact.path));
        let finding = match artifact.expected_digests.as_slice() {
            [expected] if *expected == artifact.actual_digest => continue,
            // The installer skips an image archive that has no checksum.
            [] => Finding::new(
                Severity::fail_or_warn(artifact.kind == ArtifactKind::Release),
                Code::NoChecksum { path },
                format!("the checksum file has no line for {displayed_path}"),
            ),
            expected => Finding::fail(
                Code::ChecksumMismatch { path },
                format!("{displayed_path} does not match the checksum file"),
            )
            .with_evidence(format!("expected {}", excerpt(&expected.join(" and "))))
            .with_evidence(format!("actual   {}", artifact.actual_digest)),
        };
        findings.push(finding.with_possible_repair(repair));
    }
    Ok(findings)
}
