//! The machine, between a made-up server and a made-up agent, through random orders of events.

use std::collections::VecDeque;

use agent_room_protocol::{Message, Time};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use super::{delivery::Stage, *};
use agent_room_protocol::MessageId;
use agent_room_protocol::{DeliveryState, Reason, Role, link::*};
use std::time::{Duration, Instant};

#[derive(Clone, Debug)]
enum Happening {
    Mention {
        from_human: bool,
    },
    /// The server takes the relay's oldest errand.
    ServerCall,
    /// The relay gets the server's oldest order.
    Order,
    /// The agent takes in a prompt that was written to it, or loses it.
    Accept,
    Swallow,
    Finish {
        fails: bool,
    },
    PrivateTurn,
    OpenDialog {
        permission: bool,
    },
    CloseDialog,
    Type,
    ClearDraft,
    StrangeScreen(bool),
    SwitchDoor(InputMethod),
    Interrupt,
    Force,
    Exit,
    Relaunch,
    Wait(u64),
}

fn happening() -> impl Strategy<Value = Happening> {
    prop_oneof![
        4 => any::<bool>().prop_map(|from_human| Happening::Mention { from_human }),
        10 => Just(Happening::ServerCall),
        10 => Just(Happening::Order),
        5 => Just(Happening::Accept),
        1 => Just(Happening::Swallow),
        4 => any::<bool>().prop_map(|fails| Happening::Finish { fails }),
        1 => Just(Happening::PrivateTurn),
        1 => any::<bool>().prop_map(|permission| Happening::OpenDialog { permission }),
        3 => Just(Happening::CloseDialog),
        1 => Just(Happening::Type),
        3 => Just(Happening::ClearDraft),
        1 => prop::bool::weighted(0.3).prop_map(Happening::StrangeScreen),
        1 => prop::sample::select(vec![InputMethod::Direct, InputMethod::Paste, InputMethod::PasteForHumans]).prop_map(Happening::SwitchDoor),
        1 => Just(Happening::Interrupt),
        1 => Just(Happening::Force),
        1 => Just(Happening::Exit),
        3 => Just(Happening::Relaunch),
        4 => prop::sample::select(vec![100, 1500, 12_000]).prop_map(Happening::Wait),
    ]
}

enum ToRelay {
    Mail(QueueSummary),
    Batch(Batch),
    Interrupt(Vec<MessageId>),
}

struct World {
    machine: Machine,
    now: Instant,
    /// The server's side: each mention's sender and state, by number.
    letters: Vec<(bool, DeliveryState)>,
    hold: Option<Reason>,
    errands: VecDeque<Output>,
    orders: VecDeque<ToRelay>,
    /// The agent's side.
    input_method: InputMethod,
    exited: bool,
    working: bool,
    dialog: Option<Dialog>,
    draft: bool,
    strange: bool,
    typed: u64,
    last_key: Option<Instant>,
    unread: Option<String>,
    written: Vec<usize>,
    serial: u64,
}

impl World {
    fn new(input_method: InputMethod) -> Self {
        let now = Instant::now();
        let (letters, hold, errands, orders, dialog, last_key, unread, written) = Default::default();
        let (exited, working, draft, strange, typed, serial) = Default::default();
        let mut machine = Machine::new(&"test".into(), Capabilities { awaits_tools: true, forgetful: false }, now);
        machine.on_signal(Signal::ToolsListed, now);
        Self {
            machine,
            now,
            letters,
            hold,
            errands,
            orders,
            input_method,
            exited,
            working,
            dialog,
            draft,
            strange,
            typed,
            last_key,
            unread,
            written,
            serial,
        }
    }

    fn numbers(&self, which: fn(DeliveryState) -> bool) -> Vec<usize> {
        (0..self.letters.len()).filter(|number| which(self.letters[*number].1)).collect()
    }

    fn tell_mail(&mut self) {
        let waiting = self.numbers(DeliveryState::is_waiting);
        let from_human = waiting.iter().any(|number| self.letters[*number].0);
        self.orders.push_back(ToRelay::Mail(QueueSummary { waiting: waiting.len(), from_human }));
    }

    fn mark(&mut self, ids: &[MessageId], state: DeliveryState) {
        for number in ids.iter().map(|id| id.parse::<usize>().unwrap()) {
            if self.letters[number].1.is_in_flight() {
                self.letters[number].1 = state;
            }
        }
        self.tell_mail();
    }

    fn serve(&mut self, errand: Output) {
        match errand {
            Output::Claim(_) => {
                assert!(self.numbers(DeliveryState::is_in_flight).is_empty(), "one prompt is in flight at a time");
                let mut batch = Batch::default();
                for number in self.numbers(DeliveryState::is_waiting) {
                    self.letters[number].1 = DeliveryState::Sending;
                    let sender_type = if self.letters[number].0 { Role::Human } else { Role::Agent };
                    batch.triggers.push(Message { id: number.to_string().into(), sender_type, ..Message::default() });
                }
                self.orders.push_back(ToRelay::Batch(batch));
                self.tell_mail();
            }
            Output::Report(Report::Receipt(receipt)) => {
                assert_eq!(
                    receipt.reason.is_some(),
                    matches!(receipt.state, DeliveryState::Held | DeliveryState::Failed)
                );
                self.mark(&receipt.message_ids, receipt.state);
            }
            Output::Report(Report::Status { hold, .. }) => self.hold = hold,
            Output::Answer { text, message_ids } => {
                assert_ne!(text, "private", "talk in the pane stays there");
                self.mark(&message_ids, DeliveryState::Answered);
            }
            _ => {}
        }
    }

    fn end_turn(&mut self, outcome: Outcome) {
        (self.working, self.dialog) = (false, None);
        self.machine.on_signal(Signal::Ended(outcome), self.now);
    }

    fn happen(&mut self, happening: Happening) {
        self.serial += 1;
        let is_free = !self.exited && !self.working && self.dialog.is_none();
        match happening {
            Happening::Mention { from_human } => {
                self.letters.push((from_human, DeliveryState::Queued));
                self.tell_mail();
            }
            Happening::ServerCall => self.errands.pop_front().into_iter().for_each(|errand| self.serve(errand)),
            Happening::Order => match self.orders.pop_front() {
                Some(ToRelay::Mail(mail)) => self.machine.on_queue_changed(mail),
                Some(ToRelay::Batch(batch)) => self.machine.on_claimed(batch, format!("tag{}x", self.serial)),
                Some(ToRelay::Interrupt(ids)) => self.machine.interrupt(ids),
                None => {}
            },
            Happening::Accept if is_free && self.unread.is_some() => {
                self.working = true;
                self.machine.on_signal(Signal::Prompt(self.unread.take().unwrap()), self.now);
            }
            Happening::Swallow => self.unread = None,
            Happening::Finish { fails } if self.working && self.dialog.is_none() => {
                let words = if self.machine.stage() == Some(Stage::Accepted) { "public" } else { "private" };
                self.end_turn(if fails {
                    Outcome::Failed(Reason::ApiError, None)
                } else {
                    Outcome::Answer(words.into())
                });
            }
            Happening::PrivateTurn if is_free => {
                self.working = true;
                self.machine.on_signal(Signal::Prompt("the human's own".into()), self.now);
            }
            Happening::OpenDialog { permission } if !self.exited => {
                self.dialog = Some(Dialog {
                    permission: (permission && self.working).then_some(self.serial),
                    summary: "?".into(),
                });
            }
            Happening::CloseDialog => self.dialog = None,
            Happening::Type => (self.draft, self.typed, self.last_key) = (true, self.typed + 1, Some(self.now)),
            Happening::ClearDraft => self.draft = false,
            Happening::StrangeScreen(strange) => self.strange = strange,
            Happening::SwitchDoor(input_method) => self.input_method = input_method,
            Happening::Interrupt => {
                self.numbers(DeliveryState::is_waiting)
                    .into_iter()
                    .for_each(|number| self.letters[number].1 = DeliveryState::Cancelled);
                let ids =
                    self.numbers(DeliveryState::is_in_flight).iter().map(|number| number.to_string().into()).collect();
                self.orders.push_back(ToRelay::Interrupt(ids));
                self.tell_mail();
            }
            // Forcing trusts the human's eyes where the screen is unknown, and nowhere else.
            Happening::Force if !self.strange && !self.working && self.errands.is_empty() && self.orders.is_empty() => {
                self.machine.force();
                self.look();
                while !self.errands.is_empty() || !self.orders.is_empty() {
                    [Happening::ServerCall, Happening::Order].into_iter().for_each(|happening| self.happen(happening));
                }
            }
            Happening::Exit => (self.exited, self.working, self.dialog, self.unread) = (true, false, None, None),
            Happening::Relaunch if self.exited => {
                self.exited = false;
                self.machine.on_signal(Signal::ToolsListed, self.now);
            }
            Happening::Wait(milliseconds) => self.now += Duration::from_millis(milliseconds),
            _ => {}
        }
        self.look();
    }

    fn look(&mut self) {
        let activity = match &self.dialog {
            _ if self.exited => Activity::Exited(Exit { cause: ExitCause::ByItself, detail: "status 1".into() }),
            Some(dialog) => Activity::Dialog(dialog.clone()),
            None if self.working => Activity::Working,
            None => Activity::Idle,
        };
        // A key takes a moment to show, and until then the box looks empty.
        let recent = self.last_key.is_some_and(|key| self.now - key < Duration::from_secs(1));
        let input = match () {
            () if self.strange => InputBox::Unknown,
            () if self.draft && !recent => InputBox::Draft("[Pasted by the human]".into()),
            () => InputBox::Empty,
        };
        self.machine.observe(
            Observation { activity, input, input_method: self.input_method },
            Keys { typed: self.typed, recent },
            self.now,
        );
        for output in self.machine.take_outputs() {
            match output {
                Output::Deliver { batch, tag, input_method } => self.receive(&batch, tag, input_method),
                Output::ClearInput => panic!("the human's draft was cleared"),
                Output::Interrupt => {
                    assert!(self.working || self.machine.delivery.is_some(), "Esc would have answered a question");
                    self.end_turn(Outcome::Failed(Reason::Interrupted, None));
                }
                errand => self.errands.push_back(errand),
            }
        }
        self.errands.extend(self.machine.status_if_changed("test", self.now, Time::default()).map(Output::Report));
    }

    fn receive(&mut self, batch: &Batch, tag: String, input_method: InputMethod) {
        assert!(!self.exited && !self.working && self.dialog.is_none(), "written to an agent that is not idle");
        assert!(
            input_method == InputMethod::Direct || !(self.draft || self.strange),
            "pasted over a draft or an unknown screen"
        );
        assert!(
            input_method != InputMethod::PasteForHumans
                || batch.triggers.iter().any(|message| message.sender_type == Role::Human)
        );
        for number in batch.triggers.iter().map(|message| message.id.parse::<usize>().unwrap()) {
            assert!(self.written.last() < Some(&number), "{number} came twice or out of order");
            assert_eq!(self.letters[number].1, DeliveryState::Sending, "it is logged before it is written");
            self.written.push(number);
        }
        self.unread = Some(tag);
    }

    /// Lets everything that needs no human run its course.
    fn settle(&mut self) {
        for _ in 0..6 {
            while !self.errands.is_empty() || !self.orders.is_empty() {
                [Happening::ServerCall, Happening::Order].into_iter().for_each(|happening| self.happen(happening));
            }
            [Happening::Accept, Happening::Finish { fails: false }, Happening::Wait(12_000)]
                .into_iter()
                .for_each(|happening| self.happen(happening));
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_mention_goes_in_safely_once_and_is_answered_or_explained(
        input_method in prop::sample::select(vec![InputMethod::Direct, InputMethod::Paste]),
        happenings in prop::collection::vec(happening(), 0..300),
    ) {
        let mut world = World::new(input_method);
        happenings.into_iter().for_each(|happening| world.happen(happening));
        world.settle();
        prop_assert!(world.numbers(DeliveryState::is_waiting).is_empty() || world.hold.is_some(), "mail waits with no reason given");

        let clearing = [Happening::CloseDialog, Happening::ClearDraft, Happening::StrangeScreen(false), Happening::Relaunch, Happening::SwitchDoor(input_method)];
        clearing.into_iter().for_each(|happening| world.happen(happening));
        world.settle();
        prop_assert_eq!(world.numbers(|state| !state.is_final()), Vec::<usize>::new());
        let answered = world.numbers(|state| state == DeliveryState::Answered);
        prop_assert!(answered.iter().all(|number| world.written.contains(number)));
    }
}

#[test]
fn the_made_up_world_does_deliver() {
    let mut world = World::new(InputMethod::Paste);
    world.happen(Happening::Mention { from_human: true });
    world.settle();
    assert_eq!(world.letters, [(true, DeliveryState::Answered)]);
}

#[test]
fn a_screen_is_called_unknown_only_once_it_has_stayed_so() {
    let mut world = World::new(InputMethod::Paste);
    world.settle();
    for (happening, hold) in
        [(Happening::StrangeScreen(true), Reason::Busy), (Happening::Wait(1000), Reason::UnknownScreen)]
    {
        world.happen(happening);
        assert_eq!(world.machine.hold_reason(true, world.now), Some(hold));
    }
}
