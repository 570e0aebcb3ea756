//! The JSON Schemas of the files that users write.

use schemars::JsonSchema;
use serde_json::{Value, json};

use super::assert_is_current;
use crate::load::WorkloadFile;
use crate::plugin::project::ProjectFile;
use crate::{files, scenario, yaml};

fn schema_of<T: JsonSchema>(title: &str) -> Value {
    let mut schema = schemars::schema_for!(T).to_value();
    schema["title"] = title.into();
    schema
}

fn scenarios() -> Value {
    schema_of::<scenario::File>("cf-integration scenarios")
}

fn workload() -> Value {
    schema_of::<WorkloadFile>("cf-integration workload")
}

fn project() -> Value {
    schema_of::<ProjectFile>("cf-integration.yml")
}

#[test]
fn they_are_current() {
    assert_is_current("scenario.schema.json", &files::json(&scenarios()));
    assert_is_current("workload.schema.json", &files::json(&workload()));
    assert_is_current("project.schema.json", &files::json(&project()));
}

#[test]
fn they_take_real_files_and_refuse_an_unknown_key() {
    let mut samples = vec![
        (
            project(),
            include_str!("../../../examples/gateways/cf-integration.yml").to_owned(),
        ),
        (
            workload(),
            "calls: [{ tool: echo, expect: { result: { a: { $type: string } } } }]".into(),
        ),
    ];
    for pack in scenario::pack_names() {
        samples.push((scenarios(), scenario::bundled_text(pack).unwrap()));
    }
    for (schema, text) in samples {
        let mut file: Value = yaml::parse(&text, "").unwrap();
        jsonschema::validate(&schema, &file).unwrap();
        file["misspelt"] = json!(1);
        assert!(!jsonschema::is_valid(&schema, &file));
    }
}
