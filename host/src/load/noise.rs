//! How much a figure varies within one run, from one fifth of it to another.

const PARTS: usize = 5;

pub struct Spread {
    pub median: f64,
    pub range: f64,
    /// Without the highest and the lowest part, so that a run which gets worse is not its own excuse.
    pub inner_range: f64,
}

impl Spread {
    pub fn of_means(values: &[f64]) -> Option<Self> {
        Self::of(values, |part| part.iter().sum::<f64>() / part.len() as f64)
    }

    /// For a high percentile, which a run's worst moments decide.
    pub fn of_peaks(values: &[f64]) -> Option<Self> {
        Self::of(values, |part| part.iter().copied().fold(0.0, f64::max))
    }

    fn of(values: &[f64], summary: fn(&[f64]) -> f64) -> Option<Self> {
        if values.len() < PARTS {
            return None;
        }
        let start = |part: usize| part * values.len() / PARTS;
        let mut parts: [f64; PARTS] =
            std::array::from_fn(|part| summary(&values[start(part)..start(part + 1)]));
        parts.sort_by(f64::total_cmp);
        let [lowest, low, median, high, highest] = parts;
        Some(Self {
            median,
            range: highest - lowest,
            inner_range: high - low,
        })
    }
}

#[test]
fn one_bad_moment_is_noise_and_recurring_ones_are_not() {
    let once = Spread::of_peaks(&[1., 1., 1., 9., 1., 1., 1., 1., 1., 1.]).unwrap();
    assert_eq!([once.median, once.range, once.inner_range], [1., 8., 0.]);
    let recurring = Spread::of_peaks(&[1., 9.].repeat(5)).unwrap();
    assert_eq!([recurring.median, recurring.range], [9., 0.]);
    assert!(Spread::of_means(&[1.; 4]).is_none());
}
