//! The regex for words as a person reads them: line breaks and markdown's marks between them do not count.

/// How white space is written in what is searched.
#[derive(Clone, Copy)]
pub(super) enum Spelling {
    Text,
    Json,
}

/// What can stand around the space between two words, as in `use **Postgres**`.
const MARKS_AT_A_SPACE: &str = r"[*_`~\[]*";
/// What can stand where a word meets punctuation, or inside a text without spaces, as in `**Note**:`.
const MARKS_INSIDE_A_WORD: &str = r"(?:\*\*|`){0,2}";

pub(super) fn source(phrase: &str, spelling: Spelling) -> String {
    let space = match spelling {
        Spelling::Text => r"[ \t\r\n]",
        Spelling::Json => r"(?: |\\[trn])",
    };
    let words: Vec<String> = phrase.split_ascii_whitespace().map(word_source).collect();
    words.join(&format!("(?:{MARKS_AT_A_SPACE}{space})+{MARKS_AT_A_SPACE}"))
}

fn word_source(word: &str) -> String {
    let mut source = String::new();
    let mut previous: Option<char> = None;
    for c in word.chars() {
        if previous.is_some_and(|previous| !is_spaced_letter(previous) || !is_spaced_letter(c)) {
            source += MARKS_INSIDE_A_WORD;
        }
        source += &regex::escape(c.encode_utf8(&mut [0; 4]));
        previous = Some(c);
    }
    source
}

/// Whether `c` is a letter or digit of an alphabet such as Latin or Cyrillic, whose words are not marked in part.
fn is_spaced_letter(c: char) -> bool {
    c.is_alphanumeric() && c.len_utf8() <= 2
}
