//! Text in the usual formats. Each address is reserved by RFC 2606, 3849 or 5737, and leads nowhere.

use std::sync::LazyLock;

use regex::Regex;

const URLS: &[&str] = &[
    "https://cf-integration.invalid/",
    "http://cf-integration.invalid:8080/a%20b?c=d#e",
];
const EMAILS: &[&str] = &["a@cf-integration.invalid", "a.b+c@cf-integration.invalid"];
const HOSTS: &[&str] = &["cf-integration.invalid"];
const IPV4: &[&str] = &["192.0.2.1"];

/// Words in a property's name, and what it then takes.
const ADDRESS_WORDS: [(&[&str], &[&str]); 4] = [
    (&["email", "mail", "recipient"], EMAILS),
    (
        &[
            "url", "uri", "href", "link", "endpoint", "webhook", "website", "proxy",
        ],
        URLS,
    ),
    (&["host", "hostname", "domain", "server"], HOSTS),
    (&["ip", "address", "addr"], IPV4),
];

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"://|@|::|[A-Za-z0-9]\.[A-Za-z]{2}|([0-9]{1,3}\.){3}[0-9]|localhost";
    Regex::new(pattern).expect("the pattern is valid")
});

/// For a format, or else for the name of a property. There are none for what is no address.
pub fn addresses(format: &str, name: &str) -> &'static [&'static str] {
    match format {
        "uri" | "url" | "iri" | "uri-reference" | "iri-reference" | "uri-template" => URLS,
        "email" | "idn-email" => EMAILS,
        "hostname" | "idn-hostname" => HOSTS,
        "ipv4" => IPV4,
        "ipv6" => &["2001:db8::1"],
        _ => addresses_for_name(name),
    }
}

pub fn is_address_name(name: &str) -> bool {
    !addresses_for_name(name).is_empty()
}

fn addresses_for_name(name: &str) -> &'static [&'static str] {
    let words = heck::ToSnakeCase::to_snake_case(name);
    let last = words.rsplit('_').next().unwrap_or_default();
    let is_last = |word: &&str| {
        last.strip_prefix(word)
            .is_some_and(|rest| ["", "s", "es"].contains(&rest))
    };
    let found = ADDRESS_WORDS
        .iter()
        .find(|(words, _)| words.iter().any(is_last));
    found.map_or(&[], |(_, addresses)| addresses)
}

/// For the formats that are no address.
pub fn samples(format: &str) -> &'static [&'static str] {
    match format {
        "date-time" => &[
            "2024-02-29T12:00:00Z",
            "1970-01-01T00:00:00.001+14:00",
            "9999-12-31T23:59:59Z",
        ],
        "date" => &["2024-02-29", "1970-01-01", "9999-12-31"],
        "time" => &["12:00:00Z", "23:59:59.999+14:00"],
        "duration" => &["PT1S", "PT0S"],
        "uuid" => &["00000000-0000-4000-8000-000000000000"],
        "json" => &["{}", "[1]"],
        "json-pointer" => &["/a"],
        "regex" => &["a+"],
        "byte" | "base64" => &["YQ=="],
        _ => &[],
    }
}

pub fn looks_like_address(text: &str) -> bool {
    ADDRESS.is_match(text)
}
