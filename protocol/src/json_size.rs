//! The size of a JSON body. An escape counts as the character that it stands for, so that quotes and line breaks do not
//! make a text too long.

use crate::api::MAX_JSON_BYTES;

/// `\u001b` is six bytes for one.
const MAX_BYTES_PER_ESCAPED_BYTE: usize = 6;
/// No body that is longer than this on the wire can be within the limit.
pub const MAX_ESCAPED_JSON_BYTES: usize = MAX_JSON_BYTES * MAX_BYTES_PER_ESCAPED_BYTE;

pub fn is_within_limit(json: &str) -> bool {
    json.len() <= MAX_JSON_BYTES || unescaped_length(json) <= MAX_JSON_BYTES
}

fn unescaped_length(json: &str) -> usize {
    let mut length = 0;
    let mut rest = json.as_bytes();
    loop {
        let (written, meant) = match rest {
            [] => return length,
            [b'\\', b'u', a, b, c, d, ..] => (MAX_BYTES_PER_ESCAPED_BYTE, utf8_length(&[*a, *b, *c, *d])),
            [b'\\', _, ..] => (2, 1),
            _ => (1, 1),
        };
        length += meant;
        rest = &rest[written..];
    }
}

/// Half of a surrogate pair is no character, and stands for two of a character's four bytes.
fn utf8_length(hex_digits: &[u8]) -> usize {
    let code = str::from_utf8(hex_digits).ok().and_then(|digits| u32::from_str_radix(digits, 16).ok());
    code.and_then(char::from_u32).map_or(2, char::len_utf8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_escape_counts_as_its_character() {
        assert_eq!(unescaped_length(r#"a\"\\u\n\u001b\u00e9\u754c\ud83d\ude00"#), "a\"\\u\n\x1bé界😀".len());
        assert!(is_within_limit(&r#"\""#.repeat(MAX_JSON_BYTES)));
        assert!(!is_within_limit(&r#"\""#.repeat(MAX_JSON_BYTES + 1)));
    }
}
