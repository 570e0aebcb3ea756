//! Random secrets that no gateway takes for weak. By chance a random one can look so, and the
//! workspace that keeps it would then never work.

use rand::distr::{Alphanumeric, SampleString};

use crate::files;

/// ContextForge demands 3.5.
const LEAST_BITS_PER_DIGIT: f64 = 3.6;

pub fn hex() -> String {
    loop {
        let text = files::random_hex(32);
        if bits_per_digit(&text) >= LEAST_BITS_PER_DIGIT {
            return text;
        }
    }
}

pub fn password() -> String {
    loop {
        // The start meets any rule about classes of characters.
        let text = format!("Cf7!{}", Alphanumeric.sample_string(&mut rand::rng(), 32));
        if !has_sequence(&text) {
            return text;
        }
    }
}

/// Shannon's entropy.
fn bits_per_digit(text: &str) -> f64 {
    let share = |digit| text.matches(digit).count() as f64 / text.len() as f64;
    let shares = "0123456789abcdef"
        .chars()
        .map(share)
        .filter(|share| *share > 0.0);
    shares.map(|share| -share * share.log2()).sum()
}

/// Such as `aBc` or `321`.
fn has_sequence(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    text.as_bytes()
        .array_windows()
        .any(|&[a, b, c]| a.abs_diff(b) == 1 && b.abs_diff(c) == 1 && a != c)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uneven_digits_look_weak() {
        assert_eq!(bits_per_digit(&"0123456789abcdef".repeat(4)), 4.0);
        assert!(bits_per_digit(&"0123456789a".repeat(6)) < LEAST_BITS_PER_DIGIT);
    }

    #[test]
    fn no_password_has_a_sequence() {
        assert_eq!(
            ["x-aBc", "321", "aba", "a1b2"].map(has_sequence),
            [true, true, false, false]
        );
        assert!((0..1000).all(|_| !has_sequence(&password())));
    }
}
