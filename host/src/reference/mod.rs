//! The pages of the manual that are generated from the code. These tests fail when one is out of
//! date, and write it anew under `UPDATE_EXPECT=1`.

mod checks;
mod commands;
mod schemas;

const NOTICE: &str =
    "<!-- Generated. After a change: UPDATE_EXPECT=1 cargo test --workspace reference -->";

fn assert_is_current(file: &str, generated: &str) {
    let path = format!("{}/docs/{file}", env!("CARGO_MANIFEST_DIR"));
    expect_test::expect_file![path].assert_eq(generated);
}

/// Text on one line, which Markdown shows as it is, apart from what stands between backticks.
fn cell(text: &str) -> String {
    let mut escaped = String::new();
    let mut is_code = false;
    for letter in text.trim().chars() {
        match letter {
            '`' => is_code = !is_code,
            '|' => escaped.push('\\'),
            '<' | '*' if !is_code => escaped.push('\\'),
            _ => {}
        }
        escaped.push(letter);
    }
    escaped.replace('\n', " ")
}

fn table_head(columns: &[&str]) -> String {
    let rule = "|---".repeat(columns.len());
    format!("{}{rule}|\n", table_row(columns))
}

fn table_row(cells: &[&str]) -> String {
    let cells: Vec<_> = cells.iter().map(|text| cell(text)).collect();
    format!("| {} |\n", cells.join(" | "))
}
