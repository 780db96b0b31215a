//! Draws a terminal's screens as one animated SVG. It uses CSS alone, because GitHub runs no script in an image.

use std::time::Duration;

use vt100::{Cell, Color, Screen};

const CELL_WIDTH: usize = 9;
const CELL_HEIGHT: usize = 19;
const MARGIN: usize = 10;
const BACKGROUND: &str = "#1d1f23";
const FOREGROUND: &str = "#dcdfe4";
const BASIC_COLORS: [&str; 8] =
    ["#1d1f23", "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#dcdfe4"];
const BRIGHT_BLACK: &str = "#8b919c";

pub struct Frame {
    pub screen: Screen,
    pub shown_for: Duration,
}

#[derive(PartialEq)]
struct Style {
    color: String,
    background: String,
    is_bold: bool,
    is_dim: bool,
}

/// Cells of one row that are drawn together.
struct Span {
    column: usize,
    width: usize,
    text: String,
    style: Style,
}

/// The frames stand one below the other, and the animation moves that strip behind a window of one frame's size.
/// Each distinct row is drawn once. Where motion is turned off, the last frame shows.
pub fn animate(frames: &[Frame], title: &str) -> String {
    let (rows, columns) = frames[0].screen.size();
    let rows = rows.get();
    let width = usize::from(columns.get()) * CELL_WIDTH;
    let height = usize::from(rows) * CELL_HEIGHT;
    let total: Duration = frames.iter().map(|frame| frame.shown_for).sum();

    let mut distinct_rows: Vec<String> = Vec::new();
    let mut strip = String::new();
    let mut keyframes = String::new();
    let mut elapsed = Duration::ZERO;
    for (number, frame) in frames.iter().enumerate() {
        let top = number * height;
        keyframes += &format!("{:.2}%{{transform:translateY(-{top}px)}}", 100.0 * elapsed.div_duration_f64(total));
        elapsed += frame.shown_for;
        for row in 0..rows {
            let drawing = draw_row(&frame.screen, row);
            if !distinct_rows.contains(&drawing) {
                distinct_rows.push(drawing.clone());
            }
            let id = distinct_rows.iter().position(|known| *known == drawing).unwrap();
            strip += &format!(r##"<use href="#r{id}" y="{}"/>"##, top + usize::from(row) * CELL_HEIGHT);
        }
        strip.push('\n');
    }

    let definitions: String =
        distinct_rows.iter().enumerate().map(|(id, drawing)| format!("<g id=\"r{id}\">{drawing}</g>\n")).collect();
    let last_top = (frames.len() - 1) * height;
    let seconds = total.as_secs_f64();
    let outer_width = width + 2 * MARGIN;
    let outer_height = height + 2 * MARGIN;
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{outer_width}" height="{outer_height}"
 viewBox="0 0 {outer_width} {outer_height}" xml:space="preserve">
<title>{title}</title>
<style>
text{{font-family:Menlo,Consolas,"DejaVu Sans Mono",monospace;font-size:15px;white-space:pre}}
#strip{{transform:translateY(-{last_top}px);animation:play {seconds}s step-end infinite}}
@media (prefers-reduced-motion){{#strip{{animation:none}}}}
@keyframes play{{{keyframes}}}
</style>
<defs>
{definitions}</defs>
<rect width="100%" height="100%" rx="8" fill="{BACKGROUND}"/>
<svg x="{MARGIN}" y="{MARGIN}" width="{width}" height="{height}"><g id="strip">
{strip}</g></svg>
</svg>
"#
    )
}

fn draw_row(screen: &Screen, row: u16) -> String {
    let mut drawing = String::new();
    for Span { column, width, text, style } in spans(screen, row) {
        let x = column * CELL_WIDTH;
        let length = width * CELL_WIDTH;
        if style.background != BACKGROUND {
            let fill = &style.background;
            drawing += &format!(r#"<rect x="{x}" width="{length}" height="{CELL_HEIGHT}" fill="{fill}"/>"#);
        }
        if text.trim().is_empty() {
            continue;
        }
        let bold = if style.is_bold { r#" font-weight="bold""# } else { "" };
        let dim = if style.is_dim { r#" opacity=".6""# } else { "" };
        let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        // A fixed length keeps the columns aligned in whatever font the reader has.
        drawing +=
            &format!(r#"<text x="{x}" y="14" textLength="{length}" fill="{}"{bold}{dim}>{text}</text>"#, style.color);
    }
    drawing
}

fn spans(screen: &Screen, row: u16) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    for column in 0..screen.size().1.get() {
        let cell = screen.cell(row, column).unwrap();
        let text = match cell.contents() {
            "" => " ",
            // Few fonts have this triangle of Claude Code's.
            "⏵" => "▸",
            text => text,
        };
        let style = style_of(cell);
        match spans.last_mut() {
            // A symbol may come from another font, with another width, so it shares a span only with its like.
            Some(span)
                if span.style == style && (span.text.ends_with(text) || span.text.is_ascii() && text.is_ascii()) =>
            {
                span.text += text;
                span.width += 1;
            }
            _ => spans.push(Span { column: column.into(), width: 1, text: text.into(), style }),
        }
    }
    spans
}

fn style_of(cell: &Cell) -> Style {
    let mut color = css_color(cell.fgcolor(), FOREGROUND);
    let mut background = css_color(cell.bgcolor(), BACKGROUND);
    if cell.inverse() {
        std::mem::swap(&mut color, &mut background);
    }
    Style { color, background, is_bold: cell.bold(), is_dim: cell.dim() }
}

/// The 256 colours are 16 named ones, a cube with six levels on each side, and 24 greys.
fn css_color(color: Color, default: &str) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let [red, green, blue] = match color {
        Color::Default => return default.into(),
        Color::Idx(8) => return BRIGHT_BLACK.into(),
        Color::Idx(index @ 0..16) => return BASIC_COLORS[usize::from(index % 8)].into(),
        Color::Idx(index @ 16..232) => [(index - 16) / 36, (index - 16) / 6 % 6, (index - 16) % 6].map(level),
        Color::Idx(index) => [8 + 10 * (index - 232); 3],
        Color::Rgb(red, green, blue) => [red, green, blue],
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}
