//! Telling a value that a program generated from one that a person wrote, such as a name or a placeholder.
//!
//! These tests are applied only to what stands in a secret's place. Elsewhere a hash would pass them too.

/// A value with one of these words is an example.
const PLACEHOLDER_WORDS: [&str; 10] =
    ["test", "example", "fake", "dummy", "mock", "sample", "your", "invalid", "expired", "wrong"];
/// Names in code that handles secrets are full of these, which cannot be pronounced.
const ABBREVIATIONS: [&str; 16] = [
    "http", "https", "jwt", "jwk", "jwks", "csrf", "xsrf", "ssh", "ssl", "tls", "kms", "pwd", "cfg", "ctx", "str",
    "xml",
];
/// After a scheme, this many characters that are no words are a token.
const LONG_TOKEN_BYTES: usize = 20;
const MAX_WORD_LETTERS: usize = 19;
/// A number in a name is as long as that of `Ed25519` at most.
const MAX_NUMBER_DIGITS: usize = 5;
/// Upper-case letters in a name of mixed case are an acronym up to this length.
const MAX_ACRONYM_LETTERS: usize = 6;

/// Whether `value` has at least `min_length` letters and digits in a row that are no name, or is no name as a whole.
pub fn is_generated(value: &str, min_length: usize) -> bool {
    let has_random_piece =
        pieces(value).any(|piece| piece.len() >= min_length && !is_name(piece) && !is_blanked(piece));
    // Base64 has separators of its own, which can leave only short pieces.
    has_random_piece || (has_random_case(value) && !is_mostly_words(value))
}

/// Whether what follows a scheme such as `Bearer` is a token. Code has no literal there, so little evidence is needed.
pub fn is_token(value: &str) -> bool {
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let is_placeholder = pieces(value).any(|piece| PLACEHOLDER_WORDS.contains(&piece.to_ascii_lowercase().as_str()));
    let has_long_piece = pieces(value).any(|piece| piece.len() >= LONG_TOKEN_BYTES);
    let is_unlike_words = has_long_piece || has_random_case(value) || !is_mostly_words(value);
    let is_long_token = value.len() >= LONG_TOKEN_BYTES && is_unlike_words && !pieces(value).any(is_blanked);
    is_generated(value, 8) || ((digits >= 3 || is_long_token) && !is_placeholder)
}

/// Whether `key` is only words after a vendor's prefix, like `github_pat_from_environment` or `xoxb-your-bot-token`.
pub fn is_only_words(key: &str) -> bool {
    let has_digits = key.contains(|c: char| c.is_ascii_digit());
    !has_digits && pieces(key).all(|piece| piece.len() < 8 || (piece.len() < 16 && is_name(piece)))
}

fn pieces(value: &str) -> impl Iterator<Item = &str> {
    value.split(|c: char| !c.is_ascii_alphanumeric())
}

/// Whether somebody has already blanked the value out.
fn is_blanked(piece: &str) -> bool {
    piece.len() >= 4 && piece.bytes().all(|byte| matches!(byte, b'x' | b'X' | b'0'))
}

fn has_random_case(value: &str) -> bool {
    value.as_bytes().windows(2).filter(|pair| is_case_change(pair)).count() >= 4
}

fn is_case_change(pair: &[u8]) -> bool {
    pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()
}

/// Whether `piece`, which is ASCII letters and digits, could be a name such as `base64EncodedCredentials`.
fn is_name(piece: &str) -> bool {
    let numbers = piece.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty()).count();
    let words = split_camel_case(piece).into_iter().filter(|part| part.len() >= 4 && is_capitalised(part));
    let has_camel_case = words.map(str::len).sum::<usize>() >= 5;
    let max_numbers = if has_camel_case { 2 } else { 1 };
    numbers <= max_numbers && is_mostly_words(piece)
}

fn is_capitalised(part: &str) -> bool {
    part.as_bytes()[0].is_ascii_uppercase() && part.as_bytes()[1].is_ascii_lowercase()
}

/// Whether two thirds of the letters of `value` are in words. Random text also falls into shorter parts than a name.
fn is_mostly_words(value: &str) -> bool {
    let mut parts = 0;
    let mut characters = 0;
    let mut in_words = 0;
    for piece in pieces(value) {
        let has_lower_case = piece.contains(|c: char| c.is_ascii_lowercase());
        for part in split_camel_case(piece) {
            let is_short_number = part.len() <= MAX_NUMBER_DIGITS && part.starts_with(|c: char| c.is_ascii_digit());
            let is_acronym = has_lower_case && !part.contains(|c: char| !c.is_ascii_uppercase());
            let counts_as_word =
                if is_acronym { (3..=MAX_ACRONYM_LETTERS).contains(&part.len()) } else { is_word(part) };
            parts += usize::from(!is_short_number);
            characters += if is_short_number { 1 } else { part.len() };
            in_words += if counts_as_word { part.len() } else { 0 };
        }
    }
    in_words * 3 >= characters * 2 && characters >= parts * 3
}

/// `parseHTTPHeader2` gives `parse`, `HTTP`, `Header` and `2`.
fn split_camel_case(piece: &str) -> Vec<&str> {
    let bytes = piece.as_bytes();
    let mut parts = Vec::new();
    let mut start = 0;
    for index in 1..bytes.len() {
        let previous = bytes[index - 1];
        let current = bytes[index];
        let is_before_lower_case = bytes.get(index + 1).is_some_and(u8::is_ascii_lowercase);
        let starts_a_word = current.is_ascii_uppercase() && (previous.is_ascii_lowercase() || is_before_lower_case);
        if starts_a_word || current.is_ascii_digit() != previous.is_ascii_digit() {
            parts.push(&piece[start..index]);
            start = index;
        }
    }
    parts.push(&piece[start..]);
    parts
}

fn is_word(letters: &str) -> bool {
    let letters = letters.to_ascii_lowercase();
    let longest_consonant_run = letters.split(['a', 'e', 'i', 'o', 'u', 'y']).map(str::len).max().unwrap_or(0);
    let has_vowel = longest_consonant_run < letters.len();
    let repeats_a_letter = letters.as_bytes().windows(3).any(|three| three[0] == three[1] && three[1] == three[2]);
    let can_be_pronounced = has_vowel && longest_consonant_run <= 5 && !repeats_a_letter;
    ((3..=MAX_WORD_LETTERS).contains(&letters.len()) && can_be_pronounced) || ABBREVIATIONS.contains(&letters.as_str())
}
