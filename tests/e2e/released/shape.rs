//! Comparing JSON in a way that lets a later release add fields.

use serde_json::Value;

/// These stand for any value of one type, in an expected value.
pub const TEXT: &str = "<any string>";
pub const NUMBER: &str = "<any number>";
pub const TIME: &str = "<any time>";

/// Asserts that `actual` has every field of `expected`, at any depth. Arrays must have the same length.
#[track_caller]
pub fn check(actual: &Value, expected: Value) {
    if let Err(difference) = compare("", actual, &expected) {
        panic!("{difference}\nin {actual:#}");
    }
}

/// Gives the first item of `array` that has every field of `expected`.
#[track_caller]
pub fn find(array: &Value, expected: Value) -> &Value {
    match items(array).iter().find(|item| compare("", item, &expected).is_ok()) {
        Some(item) => item,
        None => panic!("nothing is like {expected:#}\nin {array:#}"),
    }
}

#[track_caller]
pub fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap_or_else(|| panic!("{array} is not an array"))
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

fn compare(path: &str, actual: &Value, expected: &Value) -> Result<(), String> {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => {
            for (name, expected) in expected {
                let actual = actual.get(name).ok_or_else(|| format!("{path}.{name} is missing"))?;
                compare(&format!("{path}.{name}"), actual, expected)?;
            }
            Ok(())
        }
        (Value::Array(actual), Value::Array(expected)) if actual.len() == expected.len() => {
            for (index, expected) in expected.iter().enumerate() {
                compare(&format!("{path}[{index}]"), &actual[index], expected)?;
            }
            Ok(())
        }
        (Value::String(_), _) if expected == TEXT => Ok(()),
        (Value::Number(_), _) if expected == NUMBER => Ok(()),
        (Value::String(actual), _) if expected == TIME && is_time(actual) => Ok(()),
        _ if actual == expected => Ok(()),
        _ => Err(format!("{path} is {actual}, and not {expected}")),
    }
}

/// Times are RFC 3339 in UTC, with milliseconds.
fn is_time(text: &str) -> bool {
    text.replace(|character: char| character.is_ascii_digit(), "0") == "0000-00-00T00:00:00.000Z"
}

#[test]
fn a_new_field_is_accepted_and_a_lost_or_changed_one_is_not() {
    use serde_json::json;

    let expected = json!({"runs": [{"run": NUMBER, "endedAt": TIME, "turn": null}]});
    let time = "2026-04-22T09:30:00.000Z";
    for (runs, is_accepted) in [
        (json!([{"run": 1, "endedAt": time, "turn": null, "new": true}]), true),
        (json!([{"run": 1, "endedAt": time}]), false),
        (json!([{"run": "1", "endedAt": time, "turn": null}]), false),
        (json!([{"run": 1, "endedAt": "2026-04-22T09:30:00Z", "turn": null}]), false),
        (json!([]), false),
    ] {
        assert_eq!(compare("", &json!({"runs": runs}), &expected).is_ok(), is_accepted, "{runs}");
    }
}
