//! Lanes side by side, without subtraction or baselines: which of them is to blame for what.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::matrix::{Cell, DIRECT_LANE, Direction};
use super::results::Results;
use super::saved::{Saved, SpecLink};
use crate::gate::status_word;
use crate::plugin::wit::types::Status;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Compliant,
    Failure,
    /// The lane refused the whole revision.
    Refused,
    NotApplicable,
    Missing,
}

impl Outcome {
    pub const ALL: [Self; 5] =
        [Self::Compliant, Self::Failure, Self::Refused, Self::NotApplicable, Self::Missing];

    pub fn words(self) -> &'static str {
        ["compliant", "failure", "refused", "not applicable", "missing"][self as usize]
    }
}

#[derive(Serialize)]
pub struct Comparison {
    pub position: String,
    pub direction: Direction,
    pub lanes: Vec<Lane>,
    pub scenarios: Vec<Scenario>,
}

#[derive(Serialize)]
pub struct Lane {
    pub title: String,
    is_direct: bool,
    pub versions: BTreeMap<String, String>,
    /// Why it has no outcomes of its own.
    pub remark: Option<String>,
}

#[derive(Serialize)]
pub struct Scenario {
    pub name: String,
    pub outcomes: Vec<Outcome>,
    pub class: String,
    pub findings: Vec<Finding>,
    pub links: BTreeSet<SpecLink>,
}

#[derive(Serialize)]
pub struct Finding {
    lane: String,
    check: String,
    status: &'static str,
    message: String,
    links: BTreeSet<SpecLink>,
}

impl Comparison {
    /// `cells` share a position and a direction.
    pub fn of(cells: &[Cell], results: &Results) -> Self {
        let mut cells = cells.to_vec();
        cells.sort_by_key(|cell| cell.lane != DIRECT_LANE);
        let saved: Vec<_> = cells.iter().map(|cell| results.read(cell).ok()).collect();
        let lane = |(cell, saved): (&Cell, &Option<Saved>)| {
            let evidence =
                saved.as_ref().and_then(|saved| saved.evidence.clone()).unwrap_or_default();
            let remark = if saved.is_some() {
                evidence.refused
            } else {
                Some("its results are incomplete or malformed".into())
            };
            Lane {
                title: results.title(&cell.lane),
                is_direct: cell.lane == DIRECT_LANE,
                versions: evidence.versions,
                remark,
            }
        };
        let lanes: Vec<_> = cells.iter().zip(&saved).map(lane).collect();
        let names = cells[0]
            .scenarios(&[])
            .into_iter()
            .filter(|name| saved.iter().flatten().any(|saved| saved.covers(name)));
        let scenarios = names.map(|name| Scenario::of(name, &lanes, &saved)).collect();
        Self { position: cells[0].position(), direction: cells[0].direction, lanes, scenarios }
    }
}

impl Scenario {
    fn of(name: &str, lanes: &[Lane], saved: &[Option<Saved>]) -> Self {
        let outcomes: Vec<_> = saved.iter().map(|saved| outcome(name, saved.as_ref())).collect();
        let (mut findings, mut links) = (Vec::new(), BTreeSet::new());
        for (lane, saved) in
            lanes.iter().zip(saved).filter_map(|(lane, saved)| Some((lane, saved.as_ref()?)))
        {
            for check in saved.checks.iter().filter(|check| check.id.scenario == name) {
                // A link is followed by whoever reads the report, so it must lead to a web page.
                let on_the_web = |link: &&SpecLink| {
                    link.url.as_ref().is_some_and(|url| url.starts_with("https://"))
                };
                let own: BTreeSet<_> =
                    saved.links[&check.id].iter().filter(on_the_web).cloned().collect();
                links.extend(own.clone());
                if matches!(check.status, Status::Failure | Status::Warning) {
                    let (lane, status) = (lane.title.clone(), status_word(check.status));
                    findings.push(Finding {
                        lane,
                        check: check.id.check.clone(),
                        status,
                        message: check.detail.clone(),
                        links: own,
                    });
                }
            }
        }
        Self { name: name.into(), class: class(lanes, &outcomes), outcomes, findings, links }
    }
}

fn outcome(scenario: &str, saved: Option<&Saved>) -> Outcome {
    let Some(saved) = saved.filter(|saved| saved.covers(scenario)) else { return Outcome::Missing };
    let has = |status| {
        saved.checks.iter().any(|check| check.id.scenario == scenario && check.status == status)
    };
    match () {
        () if saved.is_refused() => Outcome::Refused,
        () if has(Status::Failure) => Outcome::Failure,
        () if has(Status::Success) || has(Status::Warning) => Outcome::Compliant,
        () => Outcome::NotApplicable,
    }
}

fn class(lanes: &[Lane], outcomes: &[Outcome]) -> String {
    let fails =
        |(_, outcome): &(&Lane, &Outcome)| matches!(outcome, Outcome::Failure | Outcome::Refused);
    let (direct, routed): (Vec<_>, Vec<_>) = lanes
        .iter()
        .zip(outcomes)
        .filter(fails)
        .map(|(lane, _)| lane)
        .partition(|lane| lane.is_direct);
    let titles = routed.iter().map(|lane| lane.title.as_str()).collect::<Vec<_>>().join(" + ");
    let every_gateway = routed.len() == lanes.iter().filter(|lane| !lane.is_direct).count();
    match (direct.len(), routed.len()) {
        _ if outcomes.contains(&Outcome::Missing) => "ambiguous".into(),
        _ if outcomes.iter().all(|outcome| *outcome == Outcome::NotApplicable) => {
            "not applicable".into()
        }
        (0, 0) => "all compliant".into(),
        (_, 0) => "fixture-only failure".into(),
        (0, 2) if every_gateway => "both gateways only failure".into(),
        (0, _) => format!("{titles} only failure"),
        (_, 2..) if every_gateway => "shared failure".into(),
        _ => format!("fixture + {titles} failure"),
    }
}

#[cfg(test)]
mod tests {
    use Outcome::{Compliant as Ok, Failure as No, Missing, NotApplicable, Refused};

    use super::*;

    #[test]
    fn the_class_names_the_lanes_that_fail() {
        let lanes = ["direct", "a", "b"].map(|title| Lane {
            title: title.into(),
            is_direct: title == "direct",
            versions: BTreeMap::new(),
            remark: None,
        });
        for (outcomes, expected) in [
            ([Ok, Ok, NotApplicable], "all compliant"),
            ([No, Ok, Ok], "fixture-only failure"),
            ([Ok, Refused, Ok], "a only failure"),
            ([No, Ok, No], "fixture + b failure"),
            ([Ok, No, No], "both gateways only failure"),
            ([No, No, No], "shared failure"),
            ([NotApplicable; 3], "not applicable"),
            ([No, Missing, No], "ambiguous"),
        ] {
            assert_eq!(class(&lanes, &outcomes), expected);
        }
    }
}
