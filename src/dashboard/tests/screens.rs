//! Whole screens.

use insta::assert_snapshot;
use ratatui_core::{
    layout::Rect,
    style::{Color, Modifier},
};
use serde_json::json;

use super::{fixtures::*, screen::Screen};
use crate::{
    dashboard::model::{Event, Key, TaskDetails},
    room_snapshot::{RoomSnapshot, ServerState},
};

const RESULT: &str = "I added **three** tries, with a pause:\n\n- `retry` wraps `send`\n- a test covers giving up";

fn on_ready_task(size: [u16; 2]) -> Screen {
    let mut screen = Screen::new(size, busy_day());
    screen.press("]]]");
    let query = screen.details_queries().pop().unwrap();
    screen.event(Event::Details(query, Ok(details(ready_task(2), RESULT))));
    screen
}

fn turn_to_diff(screen: &mut Screen) {
    screen.key(Key::BackTab);
    let query = screen.diff_queries().pop().unwrap();
    screen.event(Event::Diff(query, Ok(diff())));
}

#[test]
fn what_needs_you_comes_first() {
    let screen = Screen::new([80, 24], busy_day());
    assert_snapshot!(screen.text());
    assert!(screen.cell_of("›").modifier.contains(Modifier::REVERSED));
}

#[test]
fn a_wide_terminal_has_the_details_beside_the_list() {
    assert_snapshot!(on_ready_task([160, 32]).text());
}

#[test]
fn a_task_shows_its_result_and_its_check() {
    let mut screen = on_ready_task([80, 24]);
    let summary = screen.text();
    screen.key(Key::BackTab);
    screen.key(Key::BackTab);
    assert_snapshot!(format!("{summary}\n\n{}", screen.text()));
}

fn show_steps(screen: &mut Screen, count: usize) {
    screen.room(RoomSnapshot { changes: count as u64, ..busy_day().remove(0) });
    let task = task(4, "working", "Speed up the search page", json!({}));
    let details = TaskDetails { task, result: None, steps: steps(count), warnings: Vec::new() };
    screen.event(Event::Details(screen.details_queries().pop().unwrap(), Ok(Box::new(details))));
}

#[test]
fn a_working_task_shows_its_steps_and_follows_them_until_you_scroll() {
    let mut screen = Screen::new([80, 30], busy_day());
    screen.press("]]");
    show_steps(&mut screen, 3);
    let summary = screen.text();
    screen.press("\t");
    assert_snapshot!(format!("{summary}\n\n{}", screen.text()));
    show_steps(&mut screen, 40);
    screen.assert_shows("line 40");
    screen.press("K");
    show_steps(&mut screen, 50);
    screen.assert_shows("line 39");
    assert!(!screen.text().contains("line 40"));
    screen.press(" ");
    show_steps(&mut screen, 60);
    screen.assert_shows("line 60");
}

#[test]
fn a_diff_is_coloured_and_can_have_the_whole_screen() {
    let mut screen = on_ready_task([80, 24]);
    turn_to_diff(&mut screen);
    screen.press("\n");
    assert_snapshot!(screen.text());
    assert_eq!(screen.cell_of("-    send()").fg, Color::Red);
    assert_eq!(screen.cell_of("+    retry").fg, Color::Green);
    assert_eq!(screen.cell_of("+++ three tries").fg, Color::Green);
    assert_eq!(screen.cell_of("fn upload").fg, Color::Reset);
}

#[test]
fn an_answer_is_typed_under_its_question() {
    let mut screen = Screen::new([80, 24], busy_day());
    screen.press("ja");
    screen.key(Key::Paste("No, keep it.\r\nThe auditors read it every quarter, and ".repeat(2)));
    assert_snapshot!(screen.text());
    assert_eq!(screen.model.drawn.cursor, Some((43, 22)));
}

#[test]
fn landing_asks_first() {
    let mut screen = on_ready_task([80, 24]);
    screen.press("l");
    assert_snapshot!(screen.text());
}

#[test]
fn an_agent_and_a_project_have_details_too() {
    let mut screen = Screen::new([80, 24], busy_day());
    screen.press("]j");
    let agent = screen.text();
    screen.press("Gk");
    assert_snapshot!(format!("{agent}\n\n{}", screen.text()));
}

#[test]
fn the_first_screen_of_a_new_user_and_the_help() {
    let current = RoomSnapshot { is_current: true, server: ServerState::Closed, ..room("shop", &[]) };
    let mut screen = Screen::new([80, 24], [current]);
    let first = screen.text();
    screen.press("?");
    assert_snapshot!(format!("{first}\n\n{}", screen.text()));
}

#[test]
fn two_thousand_tasks_can_be_paged_and_filtered() {
    let tasks: Vec<_> = (1..=2000).map(|number| task(number, "ready", &format!("Job {number}"), json!({}))).collect();
    let mut screen = Screen::new([80, 24], [room("shop", &tasks)]);
    screen.key(Key::PageDown);
    screen.key(Key::PageDown);
    let paged = screen.text();
    screen.press("/JOB 123 ready");
    assert_snapshot!(format!("{paged}\n\n{}", screen.text()));
    screen.press("\nj\x1b");
    screen.assert_shows("› ● #1238");
    screen.assert_shows("2000 ready");
    assert_eq!(screen.details_queries().pop().unwrap().task.0, 1238);
}

#[test]
fn a_filter_does_not_hide_that_something_needs_you() {
    let mut screen = Screen::new([80, 24], busy_day());
    screen.press("/no such words");
    screen.assert_shows("Nothing matches");
    screen.assert_shows("2 need you");
}

#[test]
fn text_stays_text_wherever_it_is_shown() {
    let nasty = "a\x1b[2Jb\x1b]0;title\x07c\u{9b}d\u{202e}e\x08f\rg";
    let mut nasty_task = ready_task(1);
    nasty_task.request.text = agent_room_protocol::Redacted::new(nasty);
    let mut shop = with_question(room("shop", &[nasty_task.clone()]), "q", 1, nasty);
    shop.agents = vec![agent("cc", nasty, "failed", Some(nasty))];
    shop.problems = vec![nasty.into()];
    shop.folder = Some(nasty.into());
    let mut screen = Screen::new([100, 40], [shop]);
    screen.press("j");
    let result = format!("{nasty}\n```\nNeeds you\n{nasty}\n```");
    screen.event(Event::Details(screen.details_queries().pop().unwrap(), Ok(details(nasty_task, &result))));
    let mut screens = vec![screen.text()];
    assert!(screens[0].lines().any(|line| line == "   Needs you"), "{}", screens[0]);
    screen.key(Key::BackTab);
    let patch = agent_room_protocol::changes::Diff { diff: format!("@@\n+{nasty}"), ..diff() };
    screen.event(Event::Diff(screen.diff_queries().pop().unwrap(), Ok(patch)));
    screen.assert_shows(r"+a\u{1b}[2Jb\u{1b}]0;title\u{7}c\u{9b}d\u{202e}e\u{8}f\rg");
    for key in [Key::Down, Key::Down, Key::Char('n'), Key::Paste(nasty.into())] {
        screen.key(key);
        screen.assert_shows("abcdef");
        screens.push(screen.text());
    }
    for text in screens {
        assert_eq!(agent_room_protocol::text::plain(&text), text);
        assert!(!text.contains("[2J"), "{text}");
    }
}

#[test]
fn every_mode_is_drawn_at_every_size_with_its_keys_in_sight() {
    for (keys, last_line) in
        [("", "quit"), ("?", "Esc"), ("l", "Enter"), ("n", "Enter"), ("/", "Enter"), ("\n", "back")]
    {
        let mut screen = on_ready_task([80, 24]);
        turn_to_diff(&mut screen);
        screen.press(keys);
        if keys != "?" {
            screen.key(Key::Paste("界 a long paste\n".repeat(50)));
        }
        screen.model.notice = Some(Err("a long error ".repeat(100)));
        for width in [0, 1, 39, 40, 41, 79, 129, 130, 300] {
            for height in [0, 1, 13, 14, 15, 24, 90] {
                screen.draw(Rect::new(0, 0, width, height));
                let text = screen.text();
                let is_too_small = width < 40 || height < 14;
                assert!(is_too_small || text.lines().last().unwrap().contains(last_line), "{keys:?}:\n{text}");
            }
        }
    }
}
