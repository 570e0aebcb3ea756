//! The releases of the control plane that the lanes start unless told otherwise.

/// A pinned release.
pub struct Release {
    /// On PyPI.
    pub version: &'static str,
    pub(crate) python: &'static str,
    pub(crate) constraints: &'static str,
    /// Without one, the image is the newest of `main`.
    pub(crate) image_tag: Option<&'static str>,
}

impl Release {
    /// The default.
    pub const CURRENT: Self = Self {
        version: "1.1.0",
        python: ">=3.12,<3.14",
        constraints: include_str!("../constraints.txt"),
        image_tag: None,
    };

    /// It publishes routes that the data plane of August 2026 can read.
    pub const AUGUST: Self = Self {
        version: "1.0.7.post20260921",
        python: ">=3.11,<3.14",
        constraints: include_str!("../constraints-august.txt"),
        image_tag: Some("v1.0.7"),
    };

    pub(crate) fn pinned_as(version: &str) -> Option<Self> {
        [Self::CURRENT, Self::AUGUST]
            .into_iter()
            .find(|release| release.version == version)
    }
}
