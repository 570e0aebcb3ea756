//! Whose answer a reply is. Answers may hold times and ids, so they are told apart by the words
//! that are one caller's own.

use std::collections::BTreeSet;

use serde_json::Value;

/// An answer that is random may differ by caller for a few turns, but not for so many more.
pub const CONFIRMATIONS: usize = 3;

pub type Words = BTreeSet<String>;

pub fn words_in(answer: &Value) -> Words {
    let text = answer.to_string();
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

/// Whose turn it is, in calls that are made alone. No clock or counter follows this order.
pub fn turns(callers: usize) -> impl Iterator<Item = usize> {
    (0..callers).chain((0..callers).rev()).chain(0..callers)
}

/// For each caller: the words in all its answers, and in none of any other's.
pub fn own_words(answers: &[Vec<Words>]) -> Vec<Words> {
    let is_own = |word: &String, caller: usize| {
        answers.iter().enumerate().all(|(other, answers)| {
            answers
                .iter()
                .all(|answer| answer.contains(word) == (other == caller))
        })
    };
    let own = |caller: usize| {
        let mut words = answers[caller][0].clone();
        words.retain(|word| is_own(word, caller));
        words
    };
    (0..answers.len()).map(own).collect()
}
