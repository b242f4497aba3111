//! Image archives in the format of `docker save`.

use serde_json::json;

/// A zstd-compressed archive with the first images of RKE2 v1.33.5, for any architecture.
pub fn build_image_archive() -> Vec<u8> {
    let tags = [
        "rancher/system-agent-installer-rke2:v1.33.5-rke2r1",
        "rancher/rke2-runtime:v1.33.5-rke2r1",
        "rancher/mirrored-pause:3.6",
    ];
    let manifest = json!([{"Config": "config", "RepoTags": tags, "Layers": []}]).to_string();
    let mut header = tar::Header::new_gnu();
    header.set_size(manifest.len() as u64);
    let mut builder = tar::Builder::new(Vec::new());
    builder
        .append_data(&mut header, "manifest.json", manifest.as_bytes())
        .unwrap();
    zstd::encode_all(&builder.into_inner().unwrap()[..], 1).unwrap()
}
