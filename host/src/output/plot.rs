//! Line plots, laid out for `plots.html` to draw as SVG.

use serde::Serialize;

const WIDTH: f64 = 460.0;
const HEIGHT: f64 = 170.0;
/// As many as can be told apart.
pub const COLOURS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    Linear,
    Logarithmic,
}

pub struct Plot {
    pub title: String,
    /// It follows each number along the bottom.
    pub x_unit: &'static str,
    pub scale: Scale,
    pub lines: Vec<Line>,
    pub spans: Vec<Span>,
}

pub struct Line {
    pub name: String,
    /// A point without a value is a gap.
    pub points: Vec<(f64, Option<f64>)>,
    pub colour: usize,
    pub dashes: usize,
}

/// A stretch along the bottom, which is shaded.
#[derive(Clone, Serialize)]
pub struct Span {
    pub name: String,
    pub from: f64,
    pub to: f64,
}

#[derive(Serialize)]
pub struct Drawing {
    title: String,
    width: f64,
    height: f64,
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
    lines: Vec<DrawnLine>,
    spans: Vec<Span>,
}

#[derive(Serialize)]
struct Tick {
    at: f64,
    label: String,
}

#[derive(Serialize)]
struct DrawnLine {
    name: String,
    path: String,
    colour: usize,
    dashes: usize,
}

/// Its first and last tick are its ends.
struct Axis {
    scale: Scale,
    ticks: Vec<f64>,
}

impl Axis {
    fn around(values: &[f64], scale: Scale) -> Self {
        let highest = values.iter().copied().fold(0.0, f64::max);
        let ticks = match scale {
            Scale::Linear => linear_ticks(highest),
            Scale::Logarithmic => {
                logarithmic_ticks(values.iter().copied().fold(highest, f64::min), highest)
            }
        };
        Self { scale, ticks }
    }

    /// From 0 to 1.
    fn share(&self, value: f64) -> f64 {
        let first = self.ticks[0];
        let last = self.ticks[self.ticks.len() - 1];
        match self.scale {
            Scale::Linear => value / last,
            Scale::Logarithmic => (value.max(first) / first).ln() / (last / first).ln(),
        }
    }

    fn labelled(&self, place: impl Fn(f64) -> f64, unit: &str) -> Vec<Tick> {
        let tick = |value: &f64| Tick {
            at: place(*value),
            label: format!("{}{unit}", (value * 1e6).round() / 1e6),
        };
        self.ticks.iter().map(tick).collect()
    }
}

/// 0.001, 0.002, 0.005, 0.01 and so on.
fn round_numbers() -> impl Iterator<Item = f64> + Clone {
    (-3..15).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)))
}

fn linear_ticks(highest: f64) -> Vec<f64> {
    const MOST_STEPS: f64 = 6.0;
    let highest = if highest > 0.0 { highest } else { 1.0 };
    let step = round_numbers()
        .find(|step| step * MOST_STEPS >= highest)
        .unwrap_or(highest);
    (0..=(highest / step).ceil() as u32)
        .map(|count| f64::from(count) * step)
        .collect()
}

fn logarithmic_ticks(lowest: f64, highest: f64) -> Vec<f64> {
    let stride = if highest > 100.0 * lowest { 3 } else { 1 };
    let numbers: Vec<_> = round_numbers().step_by(stride).collect();
    let first = numbers
        .iter()
        .rposition(|number| *number <= lowest)
        .unwrap_or(0);
    let last = numbers
        .iter()
        .position(|number| *number > highest)
        .unwrap_or(numbers.len() - 1);
    numbers[first..=last.max(1)].into()
}

impl Plot {
    /// None if no line has a value.
    pub fn draw(self) -> Option<Drawing> {
        let points = self.lines.iter().flat_map(|line| &line.points);
        let (xs, ys): (Vec<_>, Vec<_>) = points.filter_map(|&(x, y)| Some((x, y?))).unzip();
        ys.first()?;
        let x_axis = Axis::around(&xs, Scale::Linear);
        let y_axis = Axis::around(&ys, self.scale);
        let x = |value| (10.0 * WIDTH * x_axis.share(value)).round() / 10.0;
        let y = |value| (10.0 * HEIGHT * (1.0 - y_axis.share(value))).round() / 10.0;

        let draw = |line: Line| {
            let mut path = String::new();
            for stretch in line
                .points
                .split(|(_, value)| value.is_none())
                .filter(|stretch| !stretch.is_empty())
            {
                let places = stretch
                    .iter()
                    .filter_map(|&(at, value)| Some(format!("{} {}", x(at), y(value?))));
                // With this end, a lone point still shows as a dot.
                path += &format!("M{} h0", places.collect::<Vec<_>>().join(" L"));
            }
            DrawnLine {
                name: line.name,
                path,
                colour: line.colour % COLOURS,
                dashes: line.dashes,
            }
        };
        let place = |span: Span| Span {
            from: x(span.from),
            to: x(span.to),
            ..span
        };
        Some(Drawing {
            title: self.title,
            width: WIDTH,
            height: HEIGHT,
            x_ticks: x_axis.labelled(x, self.x_unit),
            y_ticks: y_axis.labelled(y, ""),
            lines: self.lines.into_iter().map(draw).collect(),
            spans: self.spans.into_iter().map(place).collect(),
        })
    }
}

#[test]
fn an_axis_holds_its_values_between_round_numbers() {
    assert_eq!(linear_ticks(299.5), [0., 50., 100., 150., 200., 250., 300.]);
    assert_eq!(logarithmic_ticks(3.0, 20.0), [2., 5., 10., 20., 50.]);
    assert_eq!(logarithmic_ticks(3.0, 900.0), [1., 10., 100., 1000.]);
    assert_eq!(logarithmic_ticks(0.0, 0.0).len(), 2);
    assert_eq!(
        Axis::around(&[1.0, 999.0], Scale::Logarithmic).share(1000.0),
        1.0
    );
}
