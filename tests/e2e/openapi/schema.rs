//! Checks a value against the part of JSON Schema that the document uses.
//!
//! It is stricter than the standard in one way. The document leaves objects open, because later releases may add
//! fields, but here a field that no schema names is an error.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::document::{items, resolve};

type FieldNames = BTreeSet<String>;

/// `place` says where the value is, for the error.
pub fn check(schema: &Value, value: &Value, place: &str) -> Result<(), String> {
    let described = apply(schema, value, place)?;
    match fields(value).find(|(name, _)| !described.contains(*name)) {
        Some((name, _)) => Err(format!("{place}.{name} is not in the document")),
        None => Ok(()),
    }
}

/// Applies each keyword of the schema. Gives the names of the value's fields that the schema describes.
fn apply(schema: &Value, value: &Value, place: &str) -> Result<FieldNames, String> {
    let mut described = FieldNames::new();
    for (keyword, argument) in fields(schema) {
        match keyword.as_str() {
            "description" | "format" => {}
            "$ref" => described.extend(apply(resolve(schema), value, place)?),
            "allOf" => {
                for part in items(argument) {
                    described.extend(apply(part, value, place)?);
                }
            }
            "oneOf" => described.extend(apply_one_of(items(argument), value, place)?),
            "type" if has_type(value, argument) => {}
            "enum" if items(argument).contains(value) => {}
            "type" | "enum" => return Err(format!("{place} is {value}, which is not {argument}")),
            "required" => {
                if let Some(name) = items(argument).iter().find(|name| value.get(name.as_str().unwrap()).is_none()) {
                    return Err(format!("{place} lacks {name}"));
                }
            }
            "items" => {
                for (index, item) in items(value).iter().enumerate() {
                    check(argument, item, &format!("{place}[{index}]"))?;
                }
            }
            "properties" | "additionalProperties" => described.extend(apply_to_fields(schema, value, place)?),
            other => panic!("this test does not know the keyword {other}"),
        }
    }
    Ok(described)
}

fn apply_one_of(choices: &[Value], value: &Value, place: &str) -> Result<FieldNames, String> {
    let outcomes: Vec<_> = choices.iter().map(|choice| apply(choice, value, place)).collect();
    match outcomes.iter().flatten().collect::<Vec<_>>()[..] {
        [described] => Ok(described.clone()),
        _ => Err(format!("{place} must fit one choice: {outcomes:?}")),
    }
}

fn apply_to_fields(schema: &Value, value: &Value, place: &str) -> Result<FieldNames, String> {
    let mut described = FieldNames::new();
    for (name, field) in fields(value) {
        let Some(field_schema) = schema["properties"].get(name).or(schema.get("additionalProperties")) else {
            continue;
        };
        // The schema `true` accepts anything.
        if *field_schema != true {
            check(field_schema, field, &format!("{place}.{name}"))?;
        }
        described.insert(name.clone());
    }
    Ok(described)
}

/// `types` is one name or a list of names.
fn has_type(value: &Value, types: &Value) -> bool {
    match types.as_str() {
        None => items(types).iter().any(|name| has_type(value, name)),
        Some("null") => value.is_null(),
        Some("boolean") => value.is_boolean(),
        Some("integer") => value.is_i64() || value.is_u64(),
        Some("number") => value.is_number(),
        Some("string") => value.is_string(),
        Some("array") => value.is_array(),
        Some("object") => value.is_object(),
        Some(other) => panic!("{other} is no type"),
    }
}

fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

#[test]
fn a_field_that_is_new_missing_or_of_another_type_is_an_error() {
    let ending = json!({"$ref": "#/components/schemas/RunEnding"});
    let good = json!({
        "outcome": "answered", "reason": null, "detail": null, "verdict": {"score": 90},
        "tokens": {"input": 1, "output": 2}, "cost": 0.5,
    });
    assert_eq!(check(&ending, &good, "it"), Ok(()));
    for (field, value, error) in [
        ("extra", json!(1), "it.extra is not in the document"),
        ("tokens", json!({"input": 1, "output": 2, "cached": 3}), "it.tokens.cached is not in the document"),
        ("verdict", json!({"score": 90, "of": 100}), "it.verdict.of is not in the document"),
        ("tokens", json!({"input": 1}), "it.tokens lacks \"output\""),
        ("tokens", json!({"input": 1.5, "output": 2}), "it.tokens.input is 1.5"),
        ("outcome", json!("lost"), "it.outcome is \"lost\""),
        ("verdict", json!("maybe"), "it.verdict must fit one choice"),
    ] {
        let mut bad = good.clone();
        bad[field] = value;
        let found = check(&ending, &bad, "it").unwrap_err();
        assert!(found.starts_with(error), "{found}");
    }
}
