//! Columns of text for the terminal.

use unicode_width::UnicodeWidthStr;

use super::text::one_line;

/// One long cell must not push the next column off the screen for every line.
const WIDEST_PADDED: usize = 48;

/// Indented, with each column but the last padded to its widest cell.
pub fn table<const COLUMNS: usize>(lines: &[[String; COLUMNS]]) -> String {
    let lines: Vec<_> = lines
        .iter()
        .map(|line| line.each_ref().map(|cell| one_line(cell)))
        .collect();
    let widest = |column: usize| {
        lines
            .iter()
            .map(|line| line[column].width())
            .max()
            .unwrap_or(0)
    };
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| widest(column).min(WIDEST_PADDED));

    let mut text = String::new();
    for line in &lines {
        let mut padded = String::new();
        for (cell, width) in line.iter().zip(widths).filter(|(_, width)| *width > 0) {
            padded += &format!("  {cell}{}", " ".repeat(width.saturating_sub(cell.width())));
        }
        text += padded.trim_end();
        text.push('\n');
    }
    text
}
