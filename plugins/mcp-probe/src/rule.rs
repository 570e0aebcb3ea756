//! One check of the probe, and the page of the specification that it rests on.

use cf_integration_sdk::probe::{Context, deselect, emit, report};
use cf_integration_sdk::{Check, Exchange, Status};

pub struct Rule {
    name: &'static str,
    url: String,
}

impl Rule {
    pub fn new(context: &Context, name: &'static str, page: &str) -> Self {
        let url = format!(
            "https://modelcontextprotocol.io/specification/{}/{page}",
            context.revision
        );
        Self { name, url }
    }

    pub fn pass(&self, detail: impl Into<String>) {
        report(self.name, Status::Success, detail);
    }

    pub fn skip(&self, reason: &str) {
        report(self.name, Status::Skipped, reason);
    }

    pub fn skip_without_http(&self) {
        let reason = "it is about HTTP, which the target does not speak";
        deselect(&Check::new(self.name, self.name, Status::Skipped, reason));
    }

    pub fn report(&self, status: Status, detail: impl Into<String>, fault: &str) {
        emit(
            &Check::new(self.name, self.name, status, detail)
                .fault(fault)
                .rule(&self.url),
        );
    }

    pub fn expect(&self, is_met: bool, expectation: &str, reply: &Exchange) {
        if is_met {
            self.pass("");
        } else {
            self.report(Status::Failure, unmet(expectation, reply), &reply.label);
        }
    }

    pub fn advise(&self, expectation: &str, reply: &Exchange) {
        self.report(Status::Warning, unmet(expectation, reply), &reply.label);
    }
}

fn unmet(expectation: &str, reply: &Exchange) -> String {
    format!("expected {expectation}\n  actual {}", reply.summary)
}
