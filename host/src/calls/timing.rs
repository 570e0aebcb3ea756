//! How long to wait for one tool, going by the answers that it has given.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::Value;

const SHORTEST_TIMEOUT: Duration = Duration::from_millis(500);
/// How many times as long as its slowest answer a call may take before it is suspect.
const SLOWNESS_FACTOR: u32 = 5;

pub struct Timing {
    pub timeout: Duration,
    slowest: Option<Duration>,
    /// By JSON pointer: the largest number with which an answer has come.
    answered_numbers: HashMap<String, f64>,
}

impl Timing {
    pub fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            slowest: None,
            answered_numbers: HashMap::new(),
        }
    }

    pub fn note_answer(&mut self, arguments: &Value, elapsed: Duration) {
        self.slowest = self.slowest.max(Some(elapsed));
        for (pointer, number) in self.long_durations(arguments) {
            let largest = self.answered_numbers.entry(pointer).or_default();
            *largest = largest.max(number);
        }
    }

    /// Enough to suspect a hang, but not to report one.
    pub fn short_timeout(&self) -> Duration {
        match self.slowest {
            Some(slowest) => (slowest * SLOWNESS_FACTOR)
                .max(SHORTEST_TIMEOUT)
                .min(self.timeout),
            None => self.timeout,
        }
    }

    /// Whether a number could be what makes the call outlast the timeout.
    pub fn has_large_number(&self, arguments: &Value) -> bool {
        let is_new = |(pointer, number): &(String, f64)| {
            self.answered_numbers
                .get(pointer)
                .is_none_or(|answered| number > answered)
        };
        self.long_durations(arguments).iter().any(is_new)
    }

    /// The numbers that, as seconds, are as long as the timeout. One is the simplest of numbers,
    /// and so never counts.
    fn long_durations(&self, arguments: &Value) -> Vec<(String, f64)> {
        let mut numbers = Vec::new();
        collect_numbers(arguments, "", &mut numbers);
        numbers.retain(|(_, number)| *number > 1.0 && *number >= self.timeout.as_secs_f64());
        numbers
    }
}

fn collect_numbers(value: &Value, pointer: &str, numbers: &mut Vec<(String, f64)>) {
    match value {
        Value::Number(number) => {
            numbers.push((pointer.into(), number.as_f64().unwrap_or(f64::MAX).abs()))
        }
        Value::Array(items) => items
            .iter()
            .for_each(|item| collect_numbers(item, pointer, numbers)),
        Value::Object(fields) => {
            for (name, field) in fields {
                collect_numbers(field, &format!("{pointer}/{name}"), numbers);
            }
        }
        _ => {}
    }
}
