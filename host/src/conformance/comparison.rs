//! Lanes side by side, without subtraction or baselines: which of them is to blame for what.

use std::collections::{BTreeMap, BTreeSet};

use super::coverage;
use super::matrix::{Cell, Direction};
use super::results::Results;
use super::saved::{REFUSAL, Saved, SpecLink};
use crate::check::Status;
use crate::lane::DIRECT_LANE;

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Compliant,
    Warning,
    Failure,
    /// The lane refused the whole revision.
    Refused,
    NotApplicable,
    Missing,
}

impl Outcome {
    pub const ALL: [Self; 6] = [
        Self::Compliant,
        Self::Warning,
        Self::Failure,
        Self::Refused,
        Self::NotApplicable,
        Self::Missing,
    ];

    pub fn words(self) -> &'static str {
        match self {
            Self::Compliant => "compliant",
            Self::Warning => "warning",
            Self::Failure => "failure",
            Self::Refused => "refused",
            Self::NotApplicable => "not applicable",
            Self::Missing => "missing",
        }
    }
}

pub struct Comparison {
    pub position: String,
    pub direction: Direction,
    pub lanes: Vec<Lane>,
    pub scenarios: Vec<Scenario>,
}

pub struct Lane {
    pub title: String,
    is_direct: bool,
    is_refused: bool,
    row_prefix: String,
    pub versions: BTreeMap<String, String>,
    /// Why it has no outcomes of its own.
    pub remark: Option<String>,
}

pub struct Scenario {
    pub name: String,
    pub outcomes: Vec<Outcome>,
    pub class: String,
    pub links: BTreeSet<SpecLink>,
}

impl Lane {
    /// A lane that refused the revision has one row, which stands for every scenario.
    pub fn row_name(&self, scenario: &str) -> String {
        let scenario = if self.is_refused { REFUSAL } else { scenario };
        format!("{}{scenario}", self.row_prefix)
    }
}

impl Comparison {
    /// `cells` share a position and a direction.
    pub fn of(cells: &[Cell], results: &Results) -> Self {
        let mut cells = cells.to_vec();
        cells.sort_by_key(|cell| cell.lane != DIRECT_LANE);
        let mut saved: Vec<_> = cells.iter().map(|cell| results.read(cell).ok()).collect();
        if let Some(direct) = saved[0]
            .clone()
            .filter(|first| first.cell.lane == DIRECT_LANE)
        {
            for own in saved.iter_mut().flatten() {
                own.checks = coverage::covered_checks(own, &direct);
            }
        }
        let lane = |(cell, saved): (&Cell, &Option<Saved>)| {
            let evidence = saved
                .as_ref()
                .and_then(|saved| saved.evidence.clone())
                .unwrap_or_default();
            let remark = if saved.is_some() {
                evidence.refused
            } else {
                Some("its results are incomplete or malformed".into())
            };
            Lane {
                title: results.title(&cell.lane),
                is_direct: cell.lane == DIRECT_LANE,
                is_refused: saved.as_ref().is_some_and(Saved::is_refused),
                row_prefix: cell.row_name(""),
                versions: evidence.versions,
                remark,
            }
        };
        let lanes: Vec<_> = cells.iter().zip(&saved).map(lane).collect();
        let names: BTreeSet<_> = saved.iter().flatten().flat_map(Saved::selected).collect();
        let scenarios = names
            .iter()
            .map(|name| Scenario::of(name, &lanes, &saved))
            .collect();
        Self {
            position: cells[0].position(),
            direction: cells[0].direction,
            lanes,
            scenarios,
        }
    }
}

impl Scenario {
    fn of(name: &str, lanes: &[Lane], saved: &[Option<Saved>]) -> Self {
        let outcomes: Vec<_> = saved
            .iter()
            .map(|saved| outcome(name, saved.as_ref()))
            .collect();
        let mut links = BTreeSet::new();
        for (id, known) in saved.iter().flatten().flat_map(|saved| &saved.links) {
            if id.scenario == name {
                links.extend(
                    known
                        .iter()
                        .filter(|link| link.web_url().is_some())
                        .cloned(),
                );
            }
        }
        Self {
            name: name.into(),
            class: class(lanes, &outcomes),
            outcomes,
            links,
        }
    }
}

fn outcome(scenario: &str, saved: Option<&Saved>) -> Outcome {
    let Some(saved) = saved.filter(|saved| saved.covers(scenario)) else {
        return Outcome::Missing;
    };
    let has = |status| {
        saved
            .checks
            .iter()
            .any(|check| check.id.scenario == scenario && check.status == status)
    };
    if saved.is_refused() {
        Outcome::Refused
    } else if has(Status::Failure) {
        Outcome::Failure
    } else if has(Status::Warning) {
        Outcome::Warning
    } else if has(Status::Success) {
        Outcome::Compliant
    } else {
        Outcome::NotApplicable
    }
}

/// Who is to blame. A lane that refused the revision or skipped the scenario has no say in that.
fn class(lanes: &[Lane], outcomes: &[Outcome]) -> String {
    let has = |outcome| outcomes.contains(&outcome);
    let class = if has(Outcome::Missing) {
        "ambiguous"
    } else if has(Outcome::Failure) {
        return failure_class(lanes, outcomes);
    } else if has(Outcome::Warning) {
        "warning"
    } else if !has(Outcome::Compliant) {
        "not applicable"
    } else if has(Outcome::Refused) {
        "compliant where it ran"
    } else {
        "all compliant"
    };
    class.into()
}

fn failure_class(lanes: &[Lane], outcomes: &[Outcome]) -> String {
    let mut fixture = Outcome::Missing;
    let mut failing = Vec::new();
    let mut has_sound_gateway = false;
    for (lane, &outcome) in lanes.iter().zip(outcomes) {
        match outcome {
            _ if lane.is_direct => fixture = outcome,
            Outcome::Failure => failing.push(lane.title.as_str()),
            _ => has_sound_gateway |= matches!(outcome, Outcome::Compliant | Outcome::Warning),
        }
    }
    let titles = failing.join(" + ");
    match (fixture, failing.len()) {
        (Outcome::Failure, 0) => "fixture-only failure".into(),
        (Outcome::Failure, 2..) if !has_sound_gateway => "shared failure".into(),
        (Outcome::Failure, _) => format!("fixture + {titles} failure"),
        (Outcome::Compliant | Outcome::Warning, _) => {
            format!("failure of {titles}, not of the fixture")
        }
        _ => format!("failure of {titles}"),
    }
}

#[cfg(test)]
mod tests {
    use Outcome::{Compliant as Ok, Failure as No, Missing, NotApplicable, Refused, Warning};

    use super::*;

    #[test]
    fn the_class_names_the_lanes_that_fail() {
        let lanes = ["direct", "a", "b"].map(|title| Lane {
            title: title.into(),
            is_direct: title == "direct",
            is_refused: false,
            row_prefix: String::new(),
            versions: BTreeMap::new(),
            remark: None,
        });
        for (outcomes, expected) in [
            ([Ok, Ok, NotApplicable], "all compliant"),
            ([No, Ok, Ok], "fixture-only failure"),
            ([Ok, Refused, Ok], "compliant where it ran"),
            ([Refused, Refused, No], "failure of b"),
            ([Ok, Warning, Ok], "warning"),
            ([No, Ok, No], "fixture + b failure"),
            ([Ok, No, No], "failure of a + b, not of the fixture"),
            ([No, No, No], "shared failure"),
            ([NotApplicable; 3], "not applicable"),
            ([No, Missing, No], "ambiguous"),
        ] {
            assert_eq!(class(&lanes, &outcomes), expected);
        }
    }
}
