//! Tokens that are nearly the user's own, which a server must refuse.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

/// One character near its end is another. The very last of a signature may hold only padding.
pub fn tampered(token: &str) -> String {
    let mut letters: Vec<_> = token.chars().collect();
    let position = letters.len().saturating_sub(5);
    if let Some(letter) = letters.get_mut(position) {
        *letter = if *letter == '0' { '1' } else { '0' };
    }
    letters.into_iter().collect()
}

/// A JWT's claims, with a header that says that they need no signature.
pub fn unsigned(token: &str) -> Option<String> {
    let [_, claims, _] = token.split('.').collect::<Vec<_>>()[..] else {
        return None;
    };
    let header = BASE64_URL_SAFE_NO_PAD.encode(r#"{"alg":"none","typ":"JWT"}"#);
    Some(format!("{header}.{claims}."))
}
