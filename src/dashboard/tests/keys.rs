//! Which order a key gives, and when it gives none.

use agent_room_protocol::{
    Reason, TaskNumber,
    needs::{NeedAction, NeedKind},
};
use ratatui_core::layout::Rect;
use serde_json::json;

use super::{fixtures::*, screen::Screen};
use crate::{
    dashboard::model::{Action, Command, Event, Key},
    room_snapshot::{RoomSnapshot, ServerState},
};

const SIZE: [u16; 2] = [80, 24];
const REFUSAL: &str = "changed just before your key";

fn shop_asking(ids: &[&str]) -> RoomSnapshot {
    ids.iter().fold(room("shop", &[]), |shop, id| with_request(shop, id, None, &format!("make {id}")))
}

fn shop_with_question(id: &str) -> RoomSnapshot {
    with_question(room("shop", &[task(1, "needs-you", "Job", json!({}))]), id, 1, id)
}

fn allow(id: &str) -> Command {
    Command::Allow(id.into())
}

#[test]
fn each_key_gives_its_order() {
    let question = Command::Answer { task: TaskNumber(12), need: "q1".into() };
    let codex = || "codex".to_owned().into();
    for (keys, room, command, text) in [
        ("y", "shop", allow("r7"), ""),
        ("d", "shop", Command::Deny("r7".into()), ""),
        ("Dtoo slow\n", "shop", Command::Deny("r7".into()), "too slow"),
        ("x\n", "shop", Command::Cancel(TaskNumber(3)), ""),
        ("ja\nyes\n", "shop", question, "yes"),
        ("]]suse cents\n", "shop", Command::SteerTask(TaskNumber(4)), "use cents"),
        ("]jsstop\n", "shop", Command::SteerAgent(codex()), "stop"),
        ("]jo", "shop", Command::ShowPane(codex()), ""),
        ("]ji\n", "shop", Command::Interrupt(codex()), ""),
        ("]]]l\n", "shop", Command::Land(TaskNumber(2)), ""),
        ("]]]x\n", "shop", Command::Close(TaskNumber(2)), ""),
        ("]]]]r\n", "blog", Command::Rerun(TaskNumber(1)), ""),
        ("]]]]]c", "blog", Command::Resume(TaskNumber(2)), ""),
        ("nfix it\n", "shop", Command::NewTask, "fix it"),
        ("nfix\t\t it\n", "old", Command::NewTask, "fix it"),
    ] {
        let mut screen = Screen::new(SIZE, busy_day());
        screen.press(keys);
        let orders: Vec<_> = screen.orders().into_iter().map(|order| (order.room, order.command, order.text)).collect();
        assert_eq!(orders, [(room.into(), command, text.into())], "{keys:?}");
    }
}

#[test]
fn a_verdict_and_held_messages_have_keys() {
    let shop = with_need(room("shop", &[task(1, "needs-you", "Job", json!({}))]), "v", Some(1), "?", NeedKind::Verdict);
    let shop = with_need(shop, "h", None, "held", NeedKind::Held { count: 1, reason: Reason::Away });
    let mut screen = Screen::new(SIZE, [shop]);
    screen.press("ydno\njc");
    let task = TaskNumber(1);
    let release = Command::Release { agent: "cc".to_owned().into(), need: "h".into() };
    let expected = [Command::Approve { task, need: "v".into() }, Command::Reject { task, need: "v".into() }, release];
    assert_eq!(screen.commands(), expected);
}

#[test]
fn what_destroys_or_costs_waits_for_enter() {
    for keys in ["x", "]]]l", "]]]x", "]]]r", "]ji"] {
        let mut screen = Screen::new(SIZE, busy_day());
        screen.press(keys);
        screen.press("yxl");
        screen.assert_shows("Enter yes");
        screen.press("\x1b\n");
        assert_eq!(screen.commands(), [], "{keys:?}");
    }
}

#[test]
fn a_request_that_the_server_will_not_allow_has_no_key_for_that() {
    let mut shop = shop_asking(&["r1"]);
    shop.needs[0].actions = vec![NeedAction::Deny];
    let mut screen = Screen::new(SIZE, [shop]);
    screen.press("y");
    screen.assert_shows("nothing to allow");
    assert_eq!(screen.commands(), []);
}

#[test]
fn a_rule_is_offered_where_the_request_can_have_one_and_is_shown_first() {
    let mut shop = shop_asking(&["r1", "r2"]);
    let coverage = json!({"type": "command", "command": "make r1", "folder": "/shop", "notes": []});
    shop.requests[0].permission.as_mut().unwrap().coverage = serde_json::from_value(coverage).unwrap();
    let mut screen = Screen::new(SIZE, [shop]);
    screen.press("Y");
    screen.assert_shows("@cc may then run `make r1` in /shop.");
    screen.press("\njY");
    screen.assert_shows("nothing to allow always");
    assert_eq!(screen.commands(), [Command::AllowAlways("r1".into())]);
}

#[test]
fn the_selection_stays_with_its_request_when_the_list_reorders() {
    let mut screen = Screen::new(SIZE, [shop_asking(&["r1"])]);
    screen.room(with_request(room("blog", &[]), "r1", None, "rm -rf ."));
    screen.room(shop_asking(&["r2", "r1"]));
    screen.press("y");
    let order = screen.orders().pop().unwrap();
    assert_eq!((&*order.room, order.command), ("shop", allow("r1")));
}

#[test]
fn a_key_just_after_a_request_is_replaced_answers_neither() {
    let mut screen = Screen::new(SIZE, [shop_asking(&["r1"])]);
    screen.room(shop_asking(&["r2"]));
    screen.wait(500);
    screen.press("y");
    screen.assert_shows(REFUSAL);
    screen.wait(5000);
    screen.press("yyd");
    assert_eq!(screen.commands(), []);
    screen.press("\x1by");
    assert_eq!(screen.commands(), [allow("r2")]);
}

#[test]
fn a_request_that_has_not_been_drawn_is_not_answered() {
    let mut replaced = Screen::new(SIZE, [shop_asking(&["r1"])]);
    replaced.without_drawing(Event::Room(Box::new(shop_asking(&["r2"]))));
    let mut typed_ahead = Screen::new(SIZE, [shop_asking(&["r1", "r2"])]);
    typed_ahead.without_drawing(Event::Key(Key::Down));
    let mut too_small = Screen::new(SIZE, [shop_asking(&["r1"])]);
    too_small.draw(Rect::new(0, 0, 20, 5));
    for mut screen in [replaced, typed_ahead, too_small] {
        screen.wait(5000);
        screen.press("y");
        assert_eq!(screen.commands(), []);
    }
}

#[test]
fn a_request_that_slips_in_under_a_move_is_not_answered() {
    let mut screen = Screen::new(SIZE, [shop_asking(&["r1", "r2"])]);
    screen.room(shop_asking(&["r1", "r3", "r2"]));
    screen.press("jy");
    screen.assert_shows(REFUSAL);
    assert_eq!(screen.commands(), []);
}

#[test]
fn a_key_that_is_held_down_answers_one_request() {
    let mut screen = Screen::new(SIZE, [shop_asking(&["r1", "r2"])]);
    screen.press("yyy");
    screen.room(shop_asking(&["r2"]));
    screen.event(Event::Done(screen.orders().pop().unwrap(), Ok("allowed".into())));
    screen.press(&"y".repeat(30));
    assert_eq!(screen.commands(), [allow("r1")]);
}

#[test]
fn a_paste_and_words_after_a_refused_key_are_no_commands() {
    let mut screen = Screen::new(SIZE, [shop_with_question("q1")]);
    screen.room(shop_asking(&["r1"]));
    screen.press("ayes, and do it quickly\n");
    screen.key(Key::Paste("y\ndq".into()));
    assert_eq!(screen.commands(), []);
    assert!(!screen.actions.contains(&Action::Quit));
}

#[test]
fn allowing_a_request_that_was_not_seen_whole_asks_first() {
    let script = format!("{}rm -rf ~", "echo fine\n".repeat(60));
    let shop = with_request(room("shop", &[]), "r1", None, &script);
    let mut screen = Screen::new(SIZE, [shop.clone()]);
    screen.press("\nG\ny");
    screen.assert_shows("You have not seen all of this request");
    assert_eq!(screen.commands(), []);

    let mut screen = Screen::new(SIZE, [shop]);
    screen.press("    ");
    screen.assert_shows("rm -rf ~");
    screen.press("y");
    assert_eq!(screen.commands(), [allow("r1")]);

    let mut screen = Screen::new(SIZE, busy_day());
    screen.press("\ty");
    screen.assert_shows("@cc wants to run: cargo test --workspace");
    assert_eq!(screen.commands(), []);
    screen.press("\n");
    assert_eq!(screen.commands(), [allow("r7")]);
}

#[test]
fn a_confirmation_lapses_when_its_task_changes() {
    let mut screen = Screen::new(SIZE, [room("shop", &[ready_task(1), ready_task(2)])]);
    screen.press("l");
    screen.room(room("shop", &[ready_task(1), task(2, "closed", "Job", json!({}))]));
    screen.assert_shows("changed before you confirmed");
    screen.press("\n");
    assert_eq!(screen.commands(), []);
}

#[test]
fn an_answer_keeps_its_question_and_comes_back_if_it_is_refused() {
    let mut screen = Screen::new(SIZE, [shop_with_question("q1")]);
    screen.press("aBlue");
    screen.room(shop_with_question("q2"));
    screen.press("\n");
    assert_eq!(screen.commands(), [Command::Answer { task: TaskNumber(1), need: "q1".into() }]);
    screen.event(Event::Done(screen.orders().pop().unwrap(), Err("task 1 no longer asks that".into())));
    screen.assert_shows("no longer asks that");
    screen.wait(1000);
    screen.press("a");
    screen.assert_shows("> Blue");
}

#[test]
fn text_is_edited_by_what_is_displayed_and_has_a_limit() {
    let mut screen = Screen::new(SIZE, busy_day());
    screen.press("none\u{3000}two");
    let emoji = Key::Paste("a👩‍💻b".into());
    for key in [Key::Ctrl('w'), emoji, Key::Left, Key::Backspace, Key::LineBreak, Key::Home, Key::Delete] {
        screen.key(key);
    }
    screen.key(Key::Paste("x".repeat(70_000)));
    screen.assert_shows("at most 64.0 KB");
    screen.press("\n");
    assert_eq!(screen.orders()[0].text, "ne\u{3000}a\nb");
}

#[test]
fn the_selection_follows_a_task_and_a_notice_says_that_it_has_landed() {
    let mut screen = Screen::new(SIZE, [room("shop", &[ready_task(1), ready_task(2)])]);
    screen.press("j");
    screen.room(room("shop", &[task(1, "working", "Job", json!({})), ready_task(2)]));
    screen.assert_shows("› ● #1");
    let landed = task(1, "closed", "Job", json!({"landed": "abc", "reason": "landed on main as abc"}));
    screen.room(room("shop", &[landed, ready_task(2)]));
    screen.assert_shows("shop: task 1 landed on main as abc");
    screen.assert_shows("› ● #2");
}

#[test]
fn details_are_loaded_one_at_a_time_and_never_shown_for_another_task() {
    let shop = room("shop", &[ready_task(1), ready_task(2)]);
    let mut screen = Screen::new(SIZE, [shop.clone()]);
    (1..=5).for_each(|seq| screen.room(RoomSnapshot { seq, ..shop.clone() }));
    assert_eq!(screen.details_queries().len(), 1);
    screen.event(Event::Details(screen.details_queries().remove(0), Ok(details(ready_task(2), "first"))));
    screen.assert_shows("first");
    assert_eq!(screen.details_queries().len(), 2);

    screen.press("j");
    screen.event(Event::Details(screen.details_queries().remove(1), Ok(details(ready_task(2), "second"))));
    assert!(!screen.text().contains("first") && !screen.text().contains("second"));
    assert_eq!(screen.diff_queries(), []);
}

#[test]
fn looking_at_a_diff_starts_no_waiting_task() {
    let shop = room("shop", &[ready_task(1), task(2, "queued", "Job", json!({}))]);
    let mut screen = Screen::new(SIZE, [RoomSnapshot { server: ServerState::Closed, ..shop }]);
    screen.key(Key::BackTab);
    screen.assert_shows("would start its waiting tasks");
    assert_eq!(screen.diff_queries(), []);
}
