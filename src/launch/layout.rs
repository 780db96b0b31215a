//! Where each agent's pane goes. Those that would be too small beside the prompt go to further windows.

/// Below this size the CLIs' dialogs no longer fit.
const MIN_WIDTH: usize = 50;
const MIN_HEIGHT: usize = 15;

/// How a pane is made. A share is the percentage that it takes of the window or of the pane before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cut {
    Window,
    Column(usize),
    Row(usize),
}

/// One cut for each of `panes`, the first of which has a column to itself.
pub fn grid(panes: usize, [width, height]: [usize; 2]) -> Vec<Cut> {
    // However small the terminal, a trio is one window.
    let (most_columns, most_rows) = ((width / MIN_WIDTH).max(1), (height / MIN_HEIGHT).max(2));
    let (mut cuts, mut taken) = (vec![Cut::Window], 1);
    while cuts.len() < panes {
        let here = (panes - cuts.len()).min(most_rows * (most_columns - taken).max(1));
        let columns = here.div_ceil(most_rows);
        for column in 0..columns {
            let rows = (here + column) / columns;
            cuts.push(if taken + column == 0 { Cut::Window } else { Cut::Column(100 / (taken + column + 1)) });
            cuts.extend((1..rows).rev().map(|left| Cut::Row(100 * left / (left + 1))));
        }
        taken = 0;
    }
    cuts
}

/// Which of the agents' panes, given by size, one more should share, and how.
pub fn room_for_one(sizes: &[[usize; 2]]) -> Option<(usize, Cut)> {
    let can_split = |[width, height]: &[usize; 2]| *height >= 2 * MIN_HEIGHT || *width > 2 * MIN_WIDTH;
    let splittable = sizes.iter().enumerate().filter(|(_, size)| can_split(size));
    let (place, [_, height]) = splittable.max_by_key(|(_, [width, height])| width * height)?;
    Some((place, if *height >= 2 * MIN_HEIGHT { Cut::Row(50) } else { Cut::Column(50) }))
}

#[cfg(test)]
mod tests {
    use super::{Cut::*, *};

    #[test]
    fn a_trio_is_one_window_and_a_crowd_spills_over() {
        for size in [[60, 15], [200, 50]] {
            assert_eq!(grid(3, size), [Window, Column(50), Row(50)]);
        }
        assert_eq!(grid(6, [200, 50]), [Window, Column(50), Row(50), Column(33), Row(66), Row(50)]);
        assert_eq!(grid(6, [80, 24]), [Window, Column(50), Row(50), Window, Row(50), Window]);
        assert_eq!(room_for_one(&[[100, 24], [101, 24], [60, 20]]), Some((1, Column(50))));
        assert_eq!(room_for_one(&[[100, 24]]), None);
    }
}
