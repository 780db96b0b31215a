//! Where each agent's pane goes. Panes that would be too small beside the prompt go to further windows.

/// Below this size the CLIs' dialogs do not fit.
const MIN_WIDTH: usize = 50;
const MIN_HEIGHT: usize = 15;

/// The size of a window or a pane, in cells.
#[derive(Clone, Copy)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

/// Where a new pane goes, given the panes that were made before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placement {
    Window,
    /// At the right edge, with this much of the window's width.
    Column {
        percent: usize,
    },
    /// Below the previous pane, with this much of that pane's height.
    Row {
        percent: usize,
    },
}

/// How a pane is halved to make room for one more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Split {
    SideBySide,
    Stacked,
}

/// The placement of each of `pane_count` panes. The first pane, which is the prompt, has a column to itself.
pub fn grid(pane_count: usize, window: Size) -> Vec<Placement> {
    let max_columns = (window.width / MIN_WIDTH).max(1);
    // However small the terminal, a column takes two panes and one goes beside the prompt, so a trio is one window.
    let max_rows = (window.height / MIN_HEIGHT).max(2);
    let mut placements = vec![Placement::Window];
    let mut prompt_columns = 1;
    while placements.len() < pane_count {
        let free_columns = (max_columns - prompt_columns).max(1);
        let panes_in_window = (pane_count - placements.len()).min(free_columns * max_rows);
        let columns = panes_in_window.div_ceil(max_rows);
        for column in 0..columns {
            // If the panes do not divide evenly, the later columns get the extra ones.
            let rows = (panes_in_window + column) / columns;
            add_column(&mut placements, prompt_columns + column, rows);
        }
        // Only the first window has the prompt.
        prompt_columns = 0;
    }
    placements
}

/// Adds a column of `rows` panes of equal height, to the right of `columns_before` others.
fn add_column(placements: &mut Vec<Placement>, columns_before: usize, rows: usize) {
    if columns_before == 0 {
        placements.push(Placement::Window);
    } else {
        placements.push(Placement::Column { percent: 100 / (columns_before + 1) });
    }
    for rows_left in (1..rows).rev() {
        placements.push(Placement::Row { percent: 100 * rows_left / (rows_left + 1) });
    }
}

/// The index of the largest of the panes that can be halved, and how to halve it.
pub fn pane_to_split(sizes: &[Size]) -> Option<(usize, Split)> {
    let candidates = sizes.iter().enumerate().filter_map(|(index, size)| Some((index, possible_split(*size)?)));
    candidates.max_by_key(|(index, _)| sizes[*index].width * sizes[*index].height)
}

fn possible_split(size: Size) -> Option<Split> {
    if size.height >= 2 * MIN_HEIGHT {
        Some(Split::Stacked)
    } else if size.width > 2 * MIN_WIDTH {
        Some(Split::SideBySide)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::{Placement::Window, *};

    fn size(width: usize, height: usize) -> Size {
        Size { width, height }
    }

    fn column(percent: usize) -> Placement {
        Placement::Column { percent }
    }

    fn row(percent: usize) -> Placement {
        Placement::Row { percent }
    }

    #[test]
    fn a_trio_is_one_window_and_a_crowd_spills_over() {
        for window in [size(60, 15), size(200, 50)] {
            assert_eq!(grid(3, window), [Window, column(50), row(50)]);
        }
        assert_eq!(grid(6, size(200, 50)), [Window, column(50), row(50), column(33), row(66), row(50)]);
        assert_eq!(grid(6, size(80, 24)), [Window, column(50), row(50), Window, row(50), Window]);
    }

    #[test]
    fn one_more_pane_halves_one_that_has_room() {
        assert_eq!(pane_to_split(&[size(100, 24), size(101, 24), size(60, 20)]), Some((1, Split::SideBySide)));
        assert_eq!(pane_to_split(&[size(101, 24), size(101, 30)]), Some((1, Split::Stacked)));
        assert_eq!(pane_to_split(&[size(100, 24)]), None);
    }
}
