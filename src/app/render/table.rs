//! Lining up columns.

use unicode_width::UnicodeWidthStr;

const COLUMN_GAP: usize = 2;

/// One line for each row, with the columns lined up.
pub fn table<const N: usize>(rows: &[[String; N]]) -> Vec<String> {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    rows.iter().map(|row| padded_row(row, &widths)).collect()
}

fn padded_row(cells: &[String], widths: &[usize]) -> String {
    let mut line = String::new();
    for (cell, width) in cells.iter().zip(widths) {
        line += cell;
        line += &" ".repeat(width - cell.width() + COLUMN_GAP);
    }
    line.trim_end().into()
}
