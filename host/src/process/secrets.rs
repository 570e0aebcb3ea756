//! Secrets that a server of the user's is given, and may repeat.

use wire::redact;

/// A variable's name has one of these as a word, or ends with it.
const SECRET_WORDS: [&str; 9] = [
    "credential",
    "credentials",
    "jwt",
    "key",
    "passwd",
    "password",
    "pat",
    "secret",
    "token",
];
const SHORTEST_INHERITED: usize = 8;
const SHORTEST_OPAQUE: usize = 20;

/// Notes what looks like a secret in a command line of the user's, which reports repeat.
pub fn register_secrets_in(line: &str) {
    let words =
        shlex::split(line).unwrap_or_else(|| line.split_whitespace().map(String::from).collect());
    register_arguments(&words);
}

pub fn register_arguments(words: &[String]) {
    for [option, value] in words.array_windows() {
        let names_secret =
            option.starts_with('-') && !option.contains('=') && redact::is_secret_name(option);
        if names_secret && !value.starts_with('-') {
            redact::register_suspect(value);
        }
    }
    for word in words {
        register_parts(word);
    }
}

/// Secrets inside a longer text: a URL, a header, or some JSON.
fn register_parts(text: &str) {
    for (name, value) in text
        .split(['?', '&'])
        .filter_map(|part| part.split_once(['=', ':']))
    {
        if redact::is_secret_name(name) && !name.contains(['/', ' ']) {
            redact::register_suspect(value.rsplit(' ').next().unwrap_or_default());
        }
    }
    let words: Vec<_> = text.split([' ', '"', '\'']).collect();
    for [scheme, token] in words.array_windows() {
        if scheme.ends_with("Bearer") || scheme.ends_with("Basic") {
            redact::register_suspect(token);
        }
    }
    register_password_of_url(text);
}

/// For a variable that the user has written down for the server, which is often its credential.
pub fn register_given_variable(name: &str, value: &str) {
    let is_opaque = value.len() >= SHORTEST_OPAQUE
        && value.contains(|letter: char| letter.is_ascii_digit())
        && !value.contains(['/', '\\', ' ']);
    if is_opaque || is_secret_variable(name) {
        register_value(value);
    }
    register_parts(value);
}

/// Most of what a server inherits is no secret, and masking it would garble our output.
pub fn register_environment() {
    for (name, value) in std::env::vars_os() {
        let value = value.to_string_lossy();
        if value.len() >= SHORTEST_INHERITED && is_secret_variable(&name.to_string_lossy()) {
            register_value(&value);
        }
        register_password_of_url(&value);
    }
}

fn is_secret_variable(name: &str) -> bool {
    let name = name.to_lowercase();
    let last_word = name.rsplit('_').next().unwrap_or_default();
    if ["file", "path", "dir", "url", "id"].contains(&last_word) {
        return false;
    }
    let is_secret_word = |word: &str| SECRET_WORDS.contains(&word);
    name.split('_').any(is_secret_word)
        || [
            "auth",
            "authorization",
            "pass",
            "cookie",
            "header",
            "headers",
        ]
        .contains(&last_word)
        || name.ends_with("_pwd")
        || ["apikey", "password", "secret", "token"]
            .iter()
            .any(|end| name.ends_with(end))
}

/// A plain word is masked only where it stands alone in our output.
fn register_value(value: &str) {
    let value = value.strip_prefix("Bearer ").unwrap_or(value);
    if value.chars().all(|letter| letter.is_ascii_lowercase()) {
        redact::register_suspect(value);
    } else {
        redact::register(value);
    }
}

fn register_password_of_url(text: &str) {
    if let Some((_, rest)) = text.split_once("://")
        && let Some((login, _)) = rest.rsplit_once('@')
        && let Some((_, password)) = login.split_once(':')
    {
        redact::register_suspect(password);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_known_by_its_name_or_place() {
        register_secrets_in(
            "API_KEY=first-1111 node server.js --token second-2222 --password=third-3333 \
             --db postgres://me:fourth-4444@db/x -H 'Authorization: Bearer fifth-5555' --port 18080",
        );
        assert_eq!(
            redact::text(
                "first-1111 second-2222 third-3333 fourth-4444 fifth-5555 server.js 18080"
            ),
            "********** *********** ********** *********** ********** server.js 18080"
        );
    }

    #[test]
    fn a_secret_is_found_inside_a_variable() {
        register_given_variable("AUTH_HEADER", "Bearer sixth-6666");
        register_given_variable("DB_PWD", "seventh-7777");
        register_given_variable("API_URL", "https://host/x?api_key=eighth-8888&page=first");
        register_given_variable("EXTRA", r#"{"Authorization": "Bearer ninth-9999"}"#);
        assert_eq!(
            redact::text("sixth-6666 seventh-7777 eighth-8888 ninth-9999 https://host/x"),
            "********** ************ *********** ********** https://host/x"
        );
    }

    #[test]
    fn a_name_that_only_resembles_a_secrets_is_none() {
        for name in [
            "GITHUB_TOKEN",
            "AWS_SECRET_ACCESS_KEY",
            "PGPASSWORD",
            "DB_PASS",
            "gh_pat",
        ] {
            assert!(is_secret_variable(name), "{name}");
        }
        for name in [
            "GIT_AUTHOR_NAME",
            "SSH_AUTH_SOCK",
            "KEYBOARD",
            "PATH",
            "PWD",
            "KEY_FILE",
            "TOKENIZERS_MODE",
        ] {
            assert!(!is_secret_variable(name), "{name}");
        }
    }
}
