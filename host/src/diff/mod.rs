//! The same requests, sent directly and through a gateway.

mod requests;
mod side;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use regex_lite::Regex;
use requests::Request;
use serde_json::Value;
use side::Side;
use wire::{Endpoint, List, Revision};

use crate::check::{Check, CheckId, Status};
use crate::details::Details;
use crate::error::Result;
use crate::fingerprint::TIME_PATTERN;
use crate::fixture::Era;
use crate::plugin::{self, Observation, Pair, Plugin};
use crate::target::Target;
use wire::survey;

/// The row that says when no tool was called.
const REAL_CALL: &str = "tools/call";

static TIME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(TIME_PATTERN).expect("the pattern is valid"));

pub struct Options<'a> {
    pub revision: &'a Revision,
    /// The tool that the user named, and its arguments.
    pub named_call: Option<(String, Value)>,
    pub renaming: Renaming,
    pub differ: &'a Arc<Plugin>,
}

/// How the gateway is known to rename tools and prompts.
#[derive(Default)]
pub struct Renaming {
    pub prefix: String,
    pub pairs: BTreeMap<String, String>,
}

impl Renaming {
    fn of(&self, name: &str) -> String {
        match self.pairs.get(name) {
            Some(renamed) => renamed.clone(),
            None => format!("{}{name}", self.prefix),
        }
    }
}

struct Recorder<'a> {
    direct: Side,
    routed: Side,
    options: &'a Options<'a>,
    pairs: Vec<Pair>,
    renamed: Vec<(String, String)>,
    has_real_call: bool,
    /// When each request went through the gateway, by its row.
    spans: BTreeMap<String, Range<SystemTime>>,
}

/// `reference` is the server behind a target that is no lane. A lane's is its fixture.
pub async fn run(
    target: &Target,
    reference: Option<Endpoint>,
    routed: Endpoint,
    options: &Options<'_>,
) -> Result<(Vec<Check>, BTreeMap<String, Details>)> {
    let direct = match target.stack() {
        Some(stack) => Endpoint::new(stack.fixture_url(Some(Era::Dual))?, routed.timeout)?,
        None => reference.expect("a server has its reference"),
    };
    survey::greeting(&direct, options.revision)
        .await
        .map_err(|fault| fault.within("the reference"))?;
    survey::greeting(&routed, options.revision).await?;

    let watch = target.watch().await;
    let mut recorder = Recorder {
        direct: Side::new(direct, options.revision),
        routed: Side::new(routed.traced(&watch.trace), options.revision),
        options,
        pairs: Vec::new(),
        renamed: Vec::new(),
        has_real_call: false,
        spans: BTreeMap::new(),
    };
    let recorded = recorder.record().await;
    target.mark_deaths_reported(recorder.routed.deaths);
    let direct_ended = recorder
        .direct
        .end()
        .await
        .map_err(|error| error.within("the reference"));
    let routed_ended = recorder.routed.end().await;
    recorded.and(direct_ended).and(routed_ended)?;

    let refused_methods = target.refused_methods().await?;
    let (refused, compared): (Vec<_>, Vec<_>) = recorder
        .pairs
        .into_iter()
        .partition(|pair| refused_methods.contains(&pair.request));
    let mut checks = plugin::diff(options.differ, &compared, recorder.renamed).await?;
    for pair in refused {
        let reason = "the gateway refuses it by design";
        checks.push(Check::deselected(
            CheckId::new(&pair.request, "made"),
            reason,
        ));
    }
    if !recorder.has_real_call {
        let reason = "no tool gave a result on the reference, so no real call was compared; name \
            one with --tool";
        checks.push(Check::new(
            CheckId::new(REAL_CALL, "made"),
            Status::Skipped,
            reason,
        ));
    }
    let details = watch.details(&checks, recorder.spans).await;
    Ok((checks, details))
}

impl Recorder<'_> {
    async fn record(&mut self) -> Result<()> {
        let greeting = self
            .ask(Request::Handshake)
            .await?
            .exchange
            .as_ref()
            .ok()
            .and_then(|exchange| exchange.reply.result());
        let mut tools = Vec::new();
        for list in List::ALL {
            let items = self.ask(Request::List(list)).await?.items.clone();
            if list == List::TOOLS || list == List::PROMPTS {
                let names = items.iter().filter_map(|item| list.name_of(item));
                self.renamed
                    .extend(names.map(|name| (name.into(), self.options.renaming.of(name))));
            }
            if list == List::TOOLS {
                tools = items;
            }
        }
        for request in requests::after_lists(
            &greeting.unwrap_or_default(),
            &tools,
            self.options.named_call.as_ref(),
        )? {
            let is_tool_call = request.is_tool_call();
            let direct = self.ask(request).await?;
            let has_result = direct
                .exchange
                .as_ref()
                .is_ok_and(|exchange| exchange.success().is_some());
            self.has_real_call |= is_tool_call && has_result;
        }
        Ok(())
    }

    /// Asks both sides, and gives what the reference made of it.
    async fn ask(&mut self, request: Request) -> Result<&Observation> {
        tracing::info!("comparing {}", request.name());
        let direct = self
            .direct
            .ask(&request)
            .await
            .map_err(|error| error.within("the reference"))?;
        let started = SystemTime::now();
        let routed = self
            .routed
            .ask(&request.renamed(|name| self.options.renaming.of(name)))
            .await?;
        self.spans
            .insert(request.name(), started..SystemTime::now());
        let mut direct_again = None;
        if !matches!(request, Request::Handshake) && has_other_times(&direct, &routed) {
            direct_again = Some(self.direct.ask(&request).await?);
        }
        self.pairs.push(Pair {
            request: request.name(),
            kind: request.kind(),
            direct,
            routed,
            direct_again,
        });
        Ok(&self.pairs[self.pairs.len() - 1].direct)
    }
}

fn has_other_times(direct: &Observation, routed: &Observation) -> bool {
    let direct = times_in(direct);
    !direct.is_empty() && direct != times_in(routed)
}

fn times_in(observation: &Observation) -> Vec<String> {
    let Ok(exchange) = &observation.exchange else {
        return Vec::new();
    };
    let mut text = String::from_utf8_lossy(exchange.reply.last()).into_owned();
    for message in exchange.reply.server_messages() {
        text += &message.to_string();
    }
    for item in &observation.items {
        text += &item.to_string();
    }
    TIME.find_iter(&text)
        .map(|time| time.as_str().into())
        .collect()
}
