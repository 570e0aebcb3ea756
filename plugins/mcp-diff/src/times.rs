//! Dates and times in text.

const SHAPE: &[u8] = b"0000-00-00T00:00:00";

/// The text with a mark in place of each ISO 8601 date and time.
pub fn without_times(text: &str) -> String {
    let mut kept = String::new();
    let mut rest = text;
    while let Some(letter) = rest.chars().next() {
        if starts_with_time(rest) {
            kept.push('\0');
            rest = rest[SHAPE.len()..]
                .trim_start_matches(|next: char| next == '.' || next.is_ascii_digit());
        } else {
            kept.push(letter);
            rest = &rest[letter.len_utf8()..];
        }
    }
    kept
}

fn starts_with_time(text: &str) -> bool {
    let fits = |(&shape, byte): (&u8, u8)| match shape {
        b'0' => byte.is_ascii_digit(),
        b'T' => matches!(byte, b'T' | b' '),
        _ => byte == shape,
    };
    text.len() >= SHAPE.len() && SHAPE.iter().zip(text.bytes()).all(fits)
}
