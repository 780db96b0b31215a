//! Counting tokens without the model's tokenizer.

/// The most of a window that is kept free for the reply.
const MAX_REPLY_TOKENS: usize = 8192;

/// A little more than most tokenizers make of the text.
pub fn estimate(text: &str) -> usize {
    let mut hundredths = 0;
    let mut previous = 0;
    for byte in text.bytes() {
        hundredths += match byte {
            b'0'..=b'9' => 100,
            // Indentation and rules merge into few tokens.
            _ if byte == previous && byte.is_ascii() => 13,
            b'a'..=b'z' => 25,
            b'A'..=b'Z' | 128.. => 50,
            b' ' => 15,
            _ => 90,
        };
        previous = byte;
    }
    hundredths / 100
}

/// Fewer than any tokenizer makes of the text: one for each word.
pub fn at_least(text: &str) -> usize {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).count()
}

/// How much of a context window a request may fill.
pub fn for_request(window: usize) -> usize {
    window - (window / 5).min(MAX_REPLY_TOKENS)
}
