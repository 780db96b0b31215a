use agent_room_protocol::{
    Body, Delivery, DeliveryState, Handle, Message, MessageId, Mode, Reason, Redacted, RequestState, Role, RunId,
    RunnerKind, Time,
    allow_rules::Coverage,
    api::{AgentState, AgentStatus, AgentTarget, ControlAction, Envelope, Launch, NewMessage, Posted, Registration},
    link::{Batch, Claim, Hello, LINK_VERSION, Receipt, Report},
    needs::{NeedAction, NeedKind},
    permissions::{Action, Permission},
    tasks::{Comment, NewTask, ToolCall},
    team::{AgentSettings, RoomLimits},
};
use agent_room_work::{ShownDiff, TaskAction};

use crate::{mailbox::Mailbox, *};

fn member(name: &str) -> Registration {
    let role = if name == "pat" { Role::Human } else { Role::Agent };
    Registration {
        runner: if role == Role::Agent { RunnerKind::Pane } else { RunnerKind::Unmanaged },
        ..Registration::new(name.parse().unwrap(), role)
    }
}

/// Each agent's relay is known by the agent's name. Nothing is ever written, so `unwritten` is the whole log.
impl Room {
    fn with(agents: &[&str], mode: Mode) -> Self {
        let mut room = Room::new("shop".parse().unwrap(), State::default(), Time::default());
        for (name, number) in agents.iter().zip(1..) {
            let agent = Registration { mode: Some(mode), ..member(name) };
            room.link(
                LinkId(number),
                Hello { version: LINK_VERSION, agent, instance: (*name).into(), rejoin: false, run: None },
            )
            .unwrap();
        }
        room
    }

    fn restarted(self) -> Self {
        let mut state = State::default();
        self.unwritten.iter().for_each(|event| state.fold(event));
        Self { unwritten: self.unwritten, ..Room::new(self.name, state, self.now) }
    }

    fn say(&mut self, sender: &str, content: &str) -> MessageId {
        self.reply(sender, content, None).message.id
    }

    fn reply(&mut self, sender: &str, content: &str, to: Option<&str>) -> Posted {
        let reply_to = to.map(|id| id.parse().unwrap());
        let envelope = Envelope { reply_to, ..Envelope::from_sender(&self.name, &member(sender)) };
        let posting = self.post(Draft::new(NewMessage { envelope, content: content.into() }).unwrap()).unwrap();
        self.reconcile();
        let PostOutcome::New(posted) = posting else { panic!("its key was new") };
        *posted
    }

    fn take(&mut self, agent: &str, seen: Option<u64>) -> Batch {
        let claimed = self.claim(&agent.into(), &Claim { seen, forgetful: false, only_corrections: false }).unwrap();
        let messages = self.unwritten.iter().filter_map(|event| Some((event.seq, event.body.clone().into_message()?)));
        let triggers = messages.clone().filter(|(seq, _)| claimed.triggers.contains(seq)).map(|(_, message)| message);
        let triggers = triggers.collect();
        let context_range = claimed.context_after + 1..=claimed.context_up_to;
        claimed.into_batch(triggers, messages.rev().filter(|(seq, _)| context_range.contains(seq)))
    }

    fn finish(&mut self, agent: &str, batch: &Batch) {
        let message_ids = batch.triggers.iter().map(|message| message.id.clone()).collect();
        let receipt = Receipt::new(message_ids, DeliveryState::Answered, None);
        self.report(&agent.into(), Report::Receipt(receipt)).unwrap();
    }

    fn receipts(&self) -> impl Iterator<Item = &Delivery> {
        self.unwritten
            .iter()
            .filter_map(|event| if let Body::Delivery(receipt) = &event.body { Some(receipt) } else { None })
    }

    fn fate(&self, id: &MessageId) -> (DeliveryState, Option<Reason>) {
        self.receipts()
            .filter(|receipt| receipt.message_id == *id)
            .map(|receipt| (receipt.state, receipt.reason))
            .last()
            .unwrap()
    }
}

fn texts(messages: &[Message]) -> Vec<&str> {
    messages.iter().map(|message| &*message.content).collect()
}

#[test]
fn a_prompt_has_the_newest_thirty_as_context_and_each_only_once() {
    let mut room = Room::with(&["cc", "codex"], Mode::Mentioned);
    (0..35).for_each(|n| drop(room.say("codex", &n.to_string())));
    room.say("cc", "its own");
    room.say("pat", "@cc go");
    let first = room.take("cc", None);
    assert_eq!((texts(&first.triggers), first.left_out), (vec!["@cc go"], 5));
    assert_eq!(texts(&first.context), (5..35).map(|n| n.to_string()).collect::<Vec<_>>());
    assert_eq!(room.take("cc", None).triggers, first.triggers, "a claim whose answer was lost");

    room.finish("cc", &first);
    room.say("pat", "an aside");
    room.say("pat", "@all again");
    let second = room.take("cc", Some(first.up_to));
    assert_eq!((texts(&second.triggers), texts(&second.context)), (vec!["@all again"], vec!["an aside"]));
}

#[test]
fn the_sender_is_told_of_each_agent_that_is_not_reached() {
    let mut room = Room::with(&["cc", "codex"], Mode::Mentioned);
    let long_list: String = (0..10_000).map(|n| format!("@{n} ")).collect();
    for (text, expected) in [
        ("fix the build", &["no agent was asked; to ask one, mention it, as in @cc"][..]),
        ("```\n@cc why?", &["@cc was not asked: the name is only inside code"]),
        ("`@all` look", &["@all was not asked"]),
        ("@cc ask `@codex`", &["@codex was not asked"]),
        ("@codx look", &["the nearest is @codex"]),
        ("@a @b @d @e @f @g @h", &["@a", "@b", "@d", "@e", "@f", "2 more @names"]),
        (&format!("{long_list}@cc"), &["only the first 10000"]),
        ("@all, `@cc` too", &[]),
        ("  ~~~~\n@cc why?", &[]),
    ] {
        let warnings = room.reply("pat", text, None).warnings;
        assert_eq!(warnings.len(), expected.len(), "{warnings:?}");
        assert!(warnings.iter().zip(expected).all(|(warning, part)| warning.contains(part)), "{warnings:?}");
    }
    assert_eq!(room.reply("cc", "done, `@codex`", None).warnings, [""; 0]);
}

#[test]
fn a_message_that_fills_a_prompt_shares_it_with_no_other() {
    let mut room = Room::with(&["cc", "codex"], Mode::Everyone);
    let long = "x".repeat(200_000);
    let ids = [("codex", &*long), ("pat", "a"), ("pat", &long), ("pat", "b"), ("pat", "c")]
        .map(|(sender, text)| room.say(sender, text));
    // The human's messages go first, because the relay may be holding the agents' messages back.
    for expected in [&ids[1..2], &ids[2..3], &ids[3..], &ids[..1]] {
        let batch = room.take("cc", None);
        assert_eq!(batch.triggers.iter().map(|message| message.id.clone()).collect::<Vec<_>>(), expected);
        room.finish("cc", &batch);
    }
}

#[test]
fn agents_get_six_turns_until_a_human_speaks_or_continues() {
    let mut room = Room::with(&["a", "b"], Mode::Agents);
    let volley = |room: &mut Room| (0..7).map(|n| room.say(["a", "b"][n % 2], "and another thing")).collect::<Vec<_>>();
    let ids = volley(&mut room);
    assert_eq!(
        [room.fate(&ids[5]), room.fate(&ids[6])],
        [(DeliveryState::Queued, None), (DeliveryState::Held, Some(Reason::Cap))]
    );

    let mut room = room.restarted();
    let id = room.say("a", "a restart does not reset the count");
    assert_eq!(room.fate(&id).1, Some(Reason::Cap));
    room.control(ControlAction::Continue, &AgentTarget::default()).unwrap();
    assert_eq!(room.fate(&ids[6]).0, DeliveryState::Queued);

    let ids = volley(&mut room);
    assert_eq!((room.fate(&ids[3]).1, room.fate(&ids[4]).1), (None, Some(Reason::Cap)));
    room.say("pat", "enough");
    assert_eq!(room.fate(&ids[4]).0, DeliveryState::Expired);
}

#[test]
fn after_a_crash_a_relay_that_rejoins_keeps_its_mail_and_a_new_one_does_not() {
    for rejoin in [true, false] {
        let mut room = Room::with(&["cc"], Mode::Mentioned);
        let sent = room.say("pat", "@cc one");
        room.take("cc", None);
        let waiting = room.say("pat", "@cc two");
        let mut room = room.restarted();
        room.link(
            LinkId(9),
            Hello { version: LINK_VERSION, agent: member("cc"), instance: "cc".into(), rejoin, run: None },
        )
        .unwrap();
        room.give_up_on(LinkId::EARLIER_SERVER);
        let kept = [(DeliveryState::Sending, None), (DeliveryState::Queued, None)];
        let reported = [(DeliveryState::Failed, Some(Reason::Lost)), (DeliveryState::Held, Some(Reason::EarlierRun))];
        assert_eq!([room.fate(&sent), room.fate(&waiting)], if rejoin { kept } else { reported });
    }
}

#[test]
fn a_live_holder_keeps_its_name_and_a_dead_one_loses_it() {
    let mut room = Room::with(&["cc"], Mode::Mentioned);
    let hello =
        Hello { version: LINK_VERSION, agent: member("CC"), instance: "second".into(), rejoin: false, run: None };
    assert!(matches!(room.link(LinkId(2), hello.clone()), Err(RoomError::Conflict(why)) if why.contains("@cc")));
    room.link_dropped(LinkId(1));
    room.link(LinkId(2), hello).unwrap();
    room.give_up_on(LinkId(1));
    assert!(room.status().participants[0].agent.is_some());
}

#[test]
fn mail_for_an_absent_agent_is_bounded_and_each_piece_is_accounted_for() {
    let mut room = Room::with(&["cc"], Mode::Mentioned);
    room.give_up_on(LinkId(1));
    let ids: Vec<MessageId> = (0..1002).map(|_| room.say("pat", "@cc hello?")).collect();
    assert_eq!(room.fate(&ids[1]), (DeliveryState::Expired, Some(Reason::Overflow)));
    assert_eq!(room.fate(&ids[2]), (DeliveryState::Held, Some(Reason::Away)));
    assert_eq!(room.status().participants[0].waiting, 1000);
}

#[test]
fn a_room_full_of_mail_refuses_only_more_mentions() {
    let names: Vec<String> = (0..100).map(|n| format!("a{n}")).collect();
    let mut room = Room::with(&names.iter().map(String::as_str).collect::<Vec<_>>(), Mode::Mentioned);
    (0..100).for_each(|_| drop(room.say("pat", "@all hello")));
    let envelope = Envelope::from_sender(&room.name, &member("pat"));
    let one_more = room.post(Draft::new(NewMessage { envelope, content: "@a1 hello".into() }).unwrap());
    assert!(matches!(one_more, Err(RoomError::Conflict(why)) if why.contains("10000")));
    room.say("pat", "plain talk goes on");
}

#[test]
fn a_claim_reaches_as_far_as_the_first_human_message() {
    let mut room = Room::with(&["cc"], Mode::Agents);
    for _ in 0..4 {
        (0..6).for_each(|_| drop(room.say("bot", "news")));
        room.say("pat", "go on");
    }
    room.set_mode(&room.id_for(&member("cc")), Mode::Mentioned).unwrap();
    room.say("pat", "@cc hello");
    assert_eq!(texts(&room.take("cc", None).triggers).last(), Some(&"@cc hello"));
}

#[test]
fn a_release_holds_good_and_only_relayed_agents_leave_after_a_restart() {
    let mut room = Room::with(&["cc"], Mode::Mentioned);
    room.register(&Registration { confirmed: Some(true), runner: RunnerKind::Unmanaged, ..member("script") }).unwrap();
    let id = room.say("pat", "@cc later");
    room.close();
    let mut room = room.restarted();
    room.give_up_on(LinkId::EARLIER_SERVER);
    room.control(ControlAction::Continue, &AgentTarget::default()).unwrap();
    room.link(
        LinkId(2),
        Hello { version: LINK_VERSION, agent: member("cc"), instance: "cc".into(), rejoin: false, run: None },
    )
    .unwrap();
    assert_eq!(room.fate(&id), (DeliveryState::Queued, None));
    assert!(room.participants()[1].is_online());
}

fn ask_to_run(id: &str, command: &str, cannot_allow: Option<&str>) -> Report {
    let action = Action::Command { command: Redacted::new(command), folder: None };
    let covers =
        Coverage::Command { command: Redacted::new(command), folder: Redacted::new("/shop"), notes: Vec::new() };
    let coverage = cannot_allow.is_none().then_some(covers);
    let permission = Permission { action, notes: Vec::new(), cannot_allow: cannot_allow.map(String::from), coverage };
    Report::AskPermission { request_id: id.into(), permission: Box::new(permission), replaces: None }
}

#[test]
fn a_request_that_is_not_shown_whole_can_only_be_denied() {
    let mut room = Room::with(&["cc"], Mode::Mentioned);
    room.report(&"cc".into(), ask_to_run("a", "ls", Some("a part is hidden"))).unwrap();
    assert_eq!(room.status().needs[0].actions, [NeedAction::Deny]);
    assert!(room.answer_request(&"a".into(), true, None).is_err());
    assert!(room.answer_request(&"a".into(), false, None).is_ok());
}

#[test]
fn a_rule_needs_a_confirmed_approval_and_hands_back_what_it_cannot_answer() {
    let mut room = Room::with(&["cc", "codex"], Mode::Mentioned);
    let settle = |id: &str, state| Report::Settle { request_id: id.into(), state };
    let open_ids = |room: &Room| room.status().requests.iter().map(|open| open.id.to_string()).collect::<Vec<_>>();
    for (agent, id) in [("cc", "a"), ("cc", "b"), ("codex", "c")] {
        room.report(&agent.into(), ask_to_run(id, "ls", None)).unwrap();
    }
    room.allow_always(&"a".into()).unwrap();
    room.report(&"cc".into(), settle("a", RequestState::Open)).unwrap();
    assert_eq!(room.allow_rules(), []);

    room.allow_always(&"a".into()).unwrap();
    room.report(&"cc".into(), settle("a", RequestState::Allowed)).unwrap();
    room.report(&"cc".into(), ask_to_run("d", "ls", None)).unwrap();
    let status = AgentStatus { state: AgentState::NeedsYou, ..AgentStatus::default() };
    room.report(&"cc".into(), Report::Status { status, hold: None, correction_hold: None, exit: None }).unwrap();
    assert_eq!(open_ids(&room), ["c"]);
    assert_eq!(room.status().participants[0].agent.as_ref().unwrap().state, AgentState::Working);

    room.report(&"cc".into(), settle("d", RequestState::Open)).unwrap();
    assert_eq!(open_ids(&room), ["c", "d"]);
    assert_eq!(room.status().participants[0].agent.as_ref().unwrap().state, AgentState::NeedsYou);
    assert_eq!(room.allow_rules().len(), 1);
    assert_eq!(room.restarted().allow_rules(), []);
}

#[test]
fn requests_keep_their_order_and_no_label_is_used_twice() {
    let mut room = Room::with(&["cc"], Mode::Mentioned);
    let settle = [("a", RequestState::Open), ("c", RequestState::Allowed)];
    for id in ["a", "b", "c", "a"] {
        room.report(&"cc".into(), ask_to_run(id, "ls", None)).unwrap();
    }
    for (id, state) in settle {
        room.report(&"cc".into(), Report::Settle { request_id: id.into(), state }).unwrap();
    }
    let mut room = room.restarted();
    room.link(
        LinkId(2),
        Hello { version: LINK_VERSION, agent: member("cc"), instance: "cc".into(), rejoin: true, run: None },
    )
    .unwrap();
    room.report(&"cc".into(), ask_to_run("d", "ls", None)).unwrap();
    let open: Vec<_> = room.status().requests.iter().map(|open| format!("{} {}", open.id, open.name())).collect();
    assert_eq!(open, ["a r1", "b r2", "d r4"]);
}

/// Each agent may call the next, and the last the first.
fn ring(names: &[&str]) -> Room {
    let mut room = Room::with(&[], Mode::Mentioned);
    for (place, name) in names.iter().enumerate() {
        let settings =
            AgentSettings { may_call: vec![Handle::of(names[(place + 1) % names.len()])], ..AgentSettings::default() };
        let agent = Registration { launch: Some(Launch { settings, ..Launch::default() }), ..member(name) };
        room.link(
            LinkId(place as u64 + 1),
            Hello { version: LINK_VERSION, agent, instance: (*name).into(), rejoin: false, run: None },
        )
        .unwrap();
    }
    room
}

#[test]
fn the_human_is_told_of_a_handoff_that_woke_nobody() {
    let mut room = ring(&["writer", "tester"]);
    for text in ["@testr check it", "`@tester` check it", "I added @Override", "`@tester` is @tester"] {
        room.say("writer", text);
    }
    let notices: Vec<&str> = room
        .unwritten
        .iter()
        .filter_map(|event| if let Body::Notice(notice) = &event.body { Some(&*notice.text) } else { None })
        .collect();
    let start = "@writer's message did not wake @tester";
    assert_eq!(notices, [format!("{start}: it wrote @testr"), format!("{start}: the name is only inside code")]);
}

#[test]
fn an_agent_with_no_relay_does_not_answer_a_mention_by_replying_to_another_message() {
    let mut room = ring(&["a"]);
    room.register(&Registration { runner: RunnerKind::Unmanaged, ..member("cc") }).unwrap();
    let aside = room.say("pat", "an aside");
    let question = room.say("pat", "@cc is it safe?");
    room.reply("cc", "about the aside", Some(&aside));
    assert_eq!(room.fate(&question), (DeliveryState::Held, Some(Reason::NoRelay)));
    room.say("cc", "yes");
    assert_eq!(room.fate(&question), (DeliveryState::Answered, None));
}

#[test]
fn a_relay_cannot_call_a_message_answered_that_has_no_reply() {
    let mut room = ring(&["a", "b"]);
    let question = room.say("a", "@b is it safe?");
    let asked = room.take("b", None);
    room.say("b", "an aside");
    room.finish("b", &asked);
    assert_eq!(room.fate(&question), (DeliveryState::Failed, Some(Reason::NoAnswer)));
}

#[test]
fn a_handoff_wakes_its_callee_and_only_the_whole_answer_wakes_the_asker() {
    let mut room = ring(&["a", "b"]);
    room.set_mode(&room.id_for(&member("a")), Mode::Agents).unwrap();
    let question = room.say("a", "@b is it safe?");
    let asked = room.take("b", None);
    assert_eq!((texts(&asked.triggers), &asked.may_call[..]), (vec!["@b is it safe?"], &[Handle::of("a")][..]));
    room.reply("b", "@a on it", Some(&question));
    room.reply("b", "@a yes", Some(&question));
    assert!(room.take("a", None).triggers.is_empty());

    room.finish("b", &asked);
    let mut restarted = State::default();
    room.unwritten.iter().for_each(|event| restarted.fold(event));
    assert_eq!(
        restarted.deliveries(&Mailbox::for_chat(&room.id_for(&member("a")))).len(),
        1,
        "the log alone says that it waits"
    );
    let answer = room.take("a", None);
    assert_eq!((texts(&answer.triggers), texts(&answer.context)), (vec!["@a yes"], vec!["@a on it"]));
    room.reply("a", "thanks", Some(&answer.triggers[0].id));
    room.finish("a", &answer);
    assert!(room.take("b", None).triggers.is_empty(), "an answer is not answered in its turn");
}

#[test]
fn an_agent_is_told_whom_it_may_not_call() {
    let mut room = ring(&["a", "b", "c"]);
    let posted = room.reply("a", "@b and @c, look", None);
    assert_eq!(posted.message.to, [room.id_for(&member("b"))]);
    assert!(matches!(&posted.warnings[..], [only] if only.starts_with("@c was not woken")));
}

#[test]
fn a_handoff_expires_but_not_while_it_waits_for_the_human() {
    let mut room = ring(&["a", "b"]);
    room.set_limits(RoomLimits { max_handoffs: 1, ..RoomLimits::default() });
    let [human, first, capped] =
        [("pat", "@b hello"), ("a", "@b one"), ("a", "@b two")].map(|(who, text)| room.say(who, text));
    room.now = room.deadline().unwrap();
    assert_eq!(room.now, Time::default().after(std::time::Duration::from_secs(30 * 60)));
    room.reconcile();
    assert_eq!([&human, &first, &capped].map(|id| room.fate(id).1), [None, Some(Reason::Stale), Some(Reason::Cap)]);
    assert_eq!(room.deadline(), None);
}

#[test]
fn a_headless_member_is_summoned_once_and_not_again_if_it_cannot_start() {
    let mut room = Room::with(&[], Mode::Mentioned);
    room.register(&Registration { launch: Some(Launch::default()), runner: RunnerKind::Headless, ..member("h") })
        .unwrap();
    let ids = ["@h one", "@h two"].map(|text| room.say("pat", text));
    let [Effect::SpawnRelay(summons)] = &std::mem::take(&mut room.effects)[..] else { panic!("not one summons") };
    room.spawned_relay_exited(&summons.instance, "no such folder");
    room.reconcile();
    assert_eq!(ids.map(|id| room.fate(&id)), [(DeliveryState::Failed, Some(Reason::Crashed)); 2]);
    assert!(room.effects.is_empty());
}

/// The kind and the actions of each need, as JSON has them.
fn needs(room: &Room) -> Vec<String> {
    let needs = serde_json::to_value(room.status().needs).unwrap();
    needs.as_array().unwrap().iter().map(|need| format!("{} {}", need["kind"], need["actions"])).collect()
}

#[test]
fn mentions_of_an_agent_that_has_exited_or_left_are_a_need() {
    let mut room = ring(&["a", "b"]);
    let status = AgentStatus { state: AgentState::Exited, ..AgentStatus::default() };
    let exited = Report::Status { status, hold: Some(Reason::Exited), correction_hold: None, exit: None };
    room.report(&"a".into(), exited).unwrap();
    assert!(needs(&room).is_empty(), "nothing waits for it yet");

    room.say("pat", "@a one");
    room.reconcile();
    assert_eq!(needs(&room), [r#""absent" ["restart","interrupt"]"#]);
    room.give_up_on(LinkId(1));
    room.reconcile();
    assert_eq!(needs(&room), [r#""absent" ["interrupt"]"#]);
    room.control(ControlAction::Interrupt, &AgentTarget::default()).unwrap();
    assert!(needs(&room).is_empty());
}

#[test]
fn each_thing_that_waits_for_the_human_is_one_need_until_it_is_answered() {
    let mut room = ring(&["a", "b"]);
    room.set_limits(RoomLimits { max_handoffs: 0, ..RoomLimits::default() });
    room.say("a", "@b one");
    room.say("a", "@b two");
    assert_eq!(needs(&room), [r#""held" ["continue","interrupt"]"#]);
    assert_eq!(room.status().needs[0].kind, NeedKind::Held { count: 2, reason: Reason::Cap });
    room.control(ControlAction::Interrupt, &AgentTarget::default()).unwrap();
    assert!(needs(&room).is_empty());

    let relay = "a".into();
    let status = AgentStatus { state: AgentState::Idle, ..AgentStatus::default() };
    room.report(&relay, Report::Status { status, hold: None, correction_hold: None, exit: None }).unwrap();
    let task = NewTask { text: "tidy up".into(), ..NewTask::default() };
    let number = room.open_task(&task, crate::TaskPlan { by: "pat".into(), ..Default::default() }).unwrap().number;
    let run = RunId { task: number, run: 1 };
    room.send_brief(run, None, ShownDiff::default());
    let brief = room.take("a", None);
    room.use_tool(&relay, ToolCall::AskHuman { question: "Tabs or spaces?".into() }).unwrap();
    room.report(&relay, ask_to_run("r", "ls", None)).unwrap();
    room.reconcile();
    assert_eq!(needs(&room), [r#""permission" ["allow","deny"]"#], "the task is not listed a second time");
    assert_eq!(room.status().needs[0].task, Some(number));

    room.report(&relay, Report::Settle { request_id: "r".into(), state: RequestState::Allowed }).unwrap();
    room.finish("a", &brief);
    room.finish_run(run, crate::Capture::default());
    room.reconcile();
    assert_eq!(needs(&room), [r#""question" ["answer"]"#]);

    room.give_up_on(LinkId(1));
    room.act_on_task(number, TaskAction::Answer(Comment { text: Redacted::new("Tabs"), by: "pat".into() })).unwrap();
    assert_eq!(needs(&room), [r#""stalled" ["rerun","cancel"]"#]);
    room.act_on_task(number, TaskAction::Cancel).unwrap();
    assert!(needs(&room).is_empty());
}
