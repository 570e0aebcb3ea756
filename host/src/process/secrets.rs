//! Secrets that people type into a command line.

use wire::redact;

/// Notes what looks like a secret in a command line of the user's, which reports repeat.
pub fn register_secrets_in(line: &str) {
    let words =
        shlex::split(line).unwrap_or_else(|| line.split_whitespace().map(String::from).collect());
    for pair in words.windows(2) {
        let names_secret =
            pair[0].starts_with('-') && !pair[0].contains('=') && redact::is_secret_name(&pair[0]);
        if names_secret && !pair[1].starts_with('-') {
            redact::register_suspect(&pair[1]);
        }
    }
    for word in &words {
        for (name, value) in word
            .split(['?', '&'])
            .filter_map(|part| part.split_once(['=', ':']))
        {
            if redact::is_secret_name(name) && !name.contains(['/', ' ']) {
                redact::register_suspect(value.rsplit(' ').next().unwrap_or_default());
            }
        }
        if let Some((_, rest)) = word.split_once("://")
            && let Some((login, _)) = rest.rsplit_once('@')
        {
            redact::register_suspect(login.rsplit(':').next().unwrap_or_default());
        }
    }
}

#[test]
fn a_secret_is_known_by_its_name_or_place() {
    register_secrets_in(
        "API_KEY=first-1111 node server.js --token second-2222 --password=third-3333 \
         --db postgres://me:fourth-4444@db/x -H 'Authorization: Bearer fifth-5555' --port 18080",
    );
    assert_eq!(
        redact::text("first-1111 second-2222 third-3333 fourth-4444 fifth-5555 server.js 18080"),
        "********** *********** ********** *********** ********** server.js 18080"
    );
}
