//! Turning the screen into rows of styled spans, for the web UI to draw.

use agent_room_protocol::{
    Redacted,
    link::{Colour, ScreenContents, Span},
};

pub fn screen_contents(screen: &vt100::Screen) -> ScreenContents {
    let (rows, columns) = screen.size();
    let rows = (0..rows.get()).map(|row| redact_row(row_spans(screen, row))).collect();
    ScreenContents { columns: columns.get(), rows }
}

/// Joins neighbouring cells that look alike into one span.
fn row_spans(screen: &vt100::Screen, row: u16) -> Vec<Span> {
    let (_, columns) = screen.size();
    let mut spans: Vec<Span> = Vec::new();
    for column in 0..columns.get() {
        let Some(cell) = screen.cell(row, column) else { continue };
        if cell.is_wide_continuation() {
            continue;
        }
        let has_cursor = !screen.hide_cursor() && screen.cursor_position() == (row, column);
        let span = cell_span(cell, has_cursor);
        match spans.last_mut() {
            // A wide character gets a span of its own, because no font draws it exactly two cells wide.
            Some(last) if look_alike(last, &span) && !cell.is_wide() => last.text += &span.text,
            _ => spans.push(span),
        }
    }
    spans
}

fn cell_span(cell: &vt100::Cell, has_cursor: bool) -> Span {
    let flags = [
        (cell.bold(), "bold "),
        (cell.dim(), "dim "),
        (cell.italic(), "italic "),
        (cell.underline(), "underline "),
        (cell.inverse(), "inverse "),
        (cell.is_wide(), "wide "),
        (has_cursor, "cursor "),
    ];
    let mut attributes = String::new();
    for (is_set, name) in flags {
        if is_set {
            attributes += name;
        }
    }
    let text = if cell.has_contents() { cell.contents() } else { " " };
    Span { text: text.into(), foreground: colour(cell.fgcolor()), background: colour(cell.bgcolor()), attributes }
}

fn look_alike(left: &Span, right: &Span) -> bool {
    left.foreground == right.foreground && left.background == right.background && left.attributes == right.attributes
}

/// A secret may cross several spans, so a row that holds one becomes a single span without colours.
fn redact_row(spans: Vec<Span>) -> Vec<Span> {
    let text: String = spans.iter().map(|span| span.text.as_str()).collect();
    let (redacted, secrets) = Redacted::with_findings(&text);
    if secrets.is_empty() { spans } else { vec![Span { text: redacted.to_string(), ..Span::default() }] }
}

fn colour(colour: vt100::Color) -> Option<Colour> {
    match colour {
        vt100::Color::Default => None,
        vt100::Color::Idx(index) => Some(Colour::Index(index)),
        vt100::Color::Rgb(red, green, blue) => Some(Colour::Rgb([red, green, blue])),
    }
}
