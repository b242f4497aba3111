//! Computes the checksums that RKE2's installer verifies in `INSTALL_RKE2_ARTIFACT_PATH`.

use std::io::{self, BufRead, BufReader, Read};

use futures_util::future::join_all;
use sha2::{Digest, Sha256};

use super::collector::Collector;
use crate::facts::download::{Artifact, ArtifactKind};
use crate::model::cluster::version::Distro;
use crate::util::fact::{Fact, Unavailable};

const READ_BUFFER_BYTES: usize = 128 << 10;

/// Leaves out a file that is missing, or that the script writes before it runs the installer.
pub async fn probe_artifacts(collector: &Collector<'_>) -> Fact<Vec<Artifact>> {
    let Collector { join, root, .. } = collector;
    let (Distro::Rke2, Some(directory)) = (join.distro, join.get_install_variable("ARTIFACT_PATH"))
    else {
        return Ok(Vec::new());
    };
    let architecture = collector.machine.get_go_arch();
    let checksums_path = format!("{directory}/sha256sum-{architecture}.txt");
    if join.effects.creates_file(&checksums_path) {
        return Ok(Vec::new());
    }
    let Some(checksums) = root.read_text(&checksums_path)? else {
        return Ok(Vec::new());
    };
    let probe_first = async |kind, names: Vec<String>| -> Fact<Option<Artifact>> {
        for name in names {
            let path = format!("{directory}/{name}");
            if join.effects.creates_file(&path) {
                break;
            }
            if root.read_entry(&path)?.is_none() {
                continue;
            }
            let digest = root.stream_file(&path, |file| compute_sha256(file)).await?;
            return Ok(Some(Artifact {
                kind,
                expected_digests: list_digests(&checksums, &name),
                actual_digest: digest
                    .map_err(|error| Unavailable::inconclusive(error.to_string()))?,
                path,
            }));
        }
        Ok(None)
    };
    let release_names = vec![format!("rke2.linux-{architecture}.tar.gz")];
    let image_names = ["zst", "gz"]
        .map(|extension| format!("rke2-images.linux-{architecture}.tar.{extension}"))
        .to_vec();
    let artifacts = join_all([
        probe_first(ArtifactKind::Release, release_names),
        probe_first(ArtifactKind::Images, image_names),
    ]);
    artifacts
        .await
        .into_iter()
        .filter_map(Result::transpose)
        .collect()
}

/// The first field of every line that contains `name`, as the installer selects them.
fn list_digests(checksums: &str, name: &str) -> Vec<String> {
    checksums
        .lines()
        .filter(|line| line.contains(name))
        .filter_map(|line| line.split_whitespace().next())
        .map(str::to_owned)
        .collect()
}

fn compute_sha256(file: impl Read) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(READ_BUFFER_BYTES, file);
    let mut hasher = Sha256::new();
    loop {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            return Ok(hex::encode(hasher.finalize()));
        }
        hasher.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
}
