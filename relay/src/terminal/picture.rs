//! The screen, for a page to draw.

use agent_room_protocol::{
    Redacted,
    link::{Colour, ScreenContents, Span},
};

pub fn of(screen: &vt100::Screen) -> ScreenContents {
    let (rows, columns) = (screen.size().0.get(), screen.size().1.get());
    ScreenContents { columns, rows: (0..rows).map(|row| redacted(spans(screen, row, columns))).collect() }
}

fn spans(screen: &vt100::Screen, row: u16, columns: u16) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    for column in 0..columns {
        let Some(cell) = screen.cell(row, column).filter(|cell| !cell.is_wide_continuation()) else { continue };
        let flags = [
            (cell.bold(), "bold "),
            (cell.dim(), "dim "),
            (cell.italic(), "italic "),
            (cell.underline(), "underline "),
            (cell.inverse(), "inverse "),
            (cell.is_wide(), "wide "),
            (!screen.hide_cursor() && screen.cursor_position() == (row, column), "cursor "),
        ];
        let attributes: String = flags.into_iter().filter_map(|(is_on, word)| is_on.then_some(word)).collect();
        let (foreground, background) = (colour(cell.fgcolor()), colour(cell.bgcolor()));
        let text = if cell.has_contents() { cell.contents() } else { " " };
        match spans.last_mut() {
            // A wide character stands alone, because no font gives it exactly two cells.
            Some(last)
                if (last.foreground, last.background, &last.attributes) == (foreground, background, &attributes)
                    && !cell.is_wide() =>
            {
                last.text += text
            }
            _ => spans.push(Span { text: text.into(), foreground, background, attributes }),
        }
    }
    spans
}

/// A row that holds a secret loses its colours with it.
fn redacted(spans: Vec<Span>) -> Vec<Span> {
    match Redacted::with_findings(&spans.iter().map(|span| &*span.text).collect::<String>()) {
        (_, secrets) if secrets.is_empty() => spans,
        (text, _) => vec![Span { text: text.to_string(), ..Span::default() }],
    }
}

fn colour(colour: vt100::Color) -> Option<Colour> {
    match colour {
        vt100::Color::Default => None,
        vt100::Color::Idx(index) => Some(Colour::Index(index)),
        vt100::Color::Rgb(red, green, blue) => Some(Colour::Rgb([red, green, blue])),
    }
}
