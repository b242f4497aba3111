//! Keeps the published JSON Schemas consistent with the types. `UPDATE_SCHEMAS=1 cargo test --lib` rewrites them.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;

use crate::{report, site};

/// The stored reports of earlier releases lack these, and must still validate.
const ADDED_FIELDS: [&str; 6] = [
    "strict",
    "coverage",
    "filtered",
    "downgraded",
    "open_questions",
    "applicability",
];

fn make_added_fields_optional(schema: &mut schemars::Schema) {
    if let Some(serde_json::Value::Array(required)) = schema.get_mut("required") {
        required.retain(|name| !ADDED_FIELDS.iter().any(|added| name == added));
    }
}

#[test]
fn the_published_schemas_are_not_stale() {
    let report_schema = SchemaSettings::default()
        .for_serialize()
        .with_transform(RecursiveTransform(make_added_fields_optional))
        .into_generator()
        .into_root_schema_for::<report::Report>();
    for (name, schema) in [
        ("report", report_schema),
        ("site-check", schemars::schema_for!(site::SiteCheck)),
    ] {
        let (path, current) = (
            format!("{}/docs/schema/{name}.json", env!("CARGO_MANIFEST_DIR")),
            report::to_json(&schema),
        );
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            std::fs::write(&path, &current).unwrap();
        }
        assert!(
            std::fs::read_to_string(&path).unwrap() == current,
            "{path} is stale"
        );
    }
}
