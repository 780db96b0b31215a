// What the server sends, as far as the page reads it. docs/http.md has the public shapes.

declare namespace Server {
  type Session = { room: string; name: string; id: string; canType: boolean; commands: Command[] };
  type Command = { name: string; usage: string; purpose: string };

  type Tokens = { input: number; output: number };
  type Usage = { tokens: Tokens | null; cost: number | null };
  type Member = {
    id: string;
    identifier: string;
    type: "human" | "agent";
    client: string;
    mode: string;
    status: "online" | "offline";
    role?: string;
    mayCall?: string[];
    runner: "unmanaged" | "pane" | "shell" | "headless" | "remote";
    folder?: string;
    removed?: boolean;
    agent: (Usage & { state: string; since: string; detail: string | null }) | null;
    waiting: number;
    held: string | null;
  };
  type Request = {
    id: string;
    participantId: string;
    kind: "permission" | "dialog";
    summary: string;
    run?: { task: number };
  };
  type RoomStatus = { seq: number; participants: Member[]; requests: Request[]; tasks: TaskSummary[]; needs: Need[] };

  /** Text, the opening of an element with its detail, or the end of one. */
  type Token = string | [string, string] | null;
  type Message = {
    id: string;
    senderId: string;
    senderName: string;
    senderType: "human" | "agent";
    quotedFrom?: number;
    clientKey?: string;
    run?: { task: number };
    attachment?: { bytes: number };
  };
  type Placed = { seq: number; at: string };
  type MessageEntry = Placed & { kind: "message"; message: Message; tokens: Token[] };
  type LineEntry = Placed & {
    kind: "line";
    text: string;
    isWarning: boolean;
    task: number | null;
    more: string | null;
  };
  type ReceiptEntry = Placed & {
    kind: "receipt";
    receipt: { messageId: string; state: string; reason?: string };
    agent: string;
    why: string | null;
  };
  type Entry = MessageEntry | LineEntry | ReceiptEntry;

  type Colour = number | [number, number, number];
  type Span = { text: string; foreground: Colour | null; background: Colour | null; attributes: string };
  type ScreenContents = { columns: number; rows: Span[][] };

  type TaskSummary = {
    number: number;
    state: TaskState;
    reason: string | null;
    title: string;
    agent: string;
    flow: string | null;
    parent: number | null;
    waitsFor: number | null;
    question: string | null;
    isVerdict: boolean;
  };
  type Flow = { name: string; description: string; steps: { name: string; role: string }[] };
  type Comment = { text: string; by: string };
  type RunEnding = Usage & {
    outcome: string;
    reason: string | null;
    detail: string | null;
    verdict: "approve" | "reject" | { score: number } | null;
  };
  type Run = {
    run: number;
    agent: string;
    phase: string;
    turn: { step: string; round: number } | null;
    startedAt: string | null;
    endedAt: string | null;
    ending: RunEnding | null;
    result: string | null;
    resultId: string | null;
    isResultCut: boolean;
    files: string[];
    isUndone: boolean;
  };
  type Task = {
    number: number;
    state: TaskState;
    reason: string | null;
    text: string;
    by: string;
    createdAt: string;
    seconds: number;
    parent: { task: number } | null;
    flow: Flow | null;
    notes: Comment[];
    questions: Question[];
    runs: Run[];
    children: number[];
    undoneFiles: number;
  };

  type ArchiveSummary = { id: string; room: string; at: string; count: number; size: string };
  type SearchHit = {
    room: string;
    at: string;
    speaker: string;
    words: string[];
    id: string | null;
    task: number | null;
    archive: string | null;
  };

  type Question = { run: number; text: string; isVerdict: boolean; answer: Comment | null };
  type TaskState = "queued" | "working" | "needs-you" | "ready" | "failed" | "closed";
  type Diff = { diff: string; warnings: string[] };
  type UndoneFile = { path: string; action: "restore" | "delete" | "refuse" };
  type Undo = { files: UndoneFile[] };

  type Handle = string;
  type MessageId = string;
  type Mode = string;
  type ParticipantId = string;
  type RequestId = string;
  type TaskNumber = number;
  type Time = string;

  type Posted = { warnings?: string[] };
  type Part = { seq: number; text: string; next: number | null };
  type ActionSummary = { summary: string };
  type Keystrokes = { text: string; isPaste: boolean };
  type EntryPage = { entries: Entry[]; first: number; last: number };
  type SearchResults = { hits: SearchHit[]; total: number };
  type ArchivedMessage = { speaker: string; at: string | null; tokens: Token[] };
  type ArchivePage = {
    archive: ArchiveSummary;
    offset: number;
    size: number;
    total: number;
    messages: ArchivedMessage[];
  };
  type Update =
    { status: RoomStatus } | { entry: Entry } | { screen: { id: string; picture: ScreenContents } } | { closed: true };

  type NeedAction =
    | "allow"
    | "deny"
    | "open_terminal"
    | "answer"
    | "approve"
    | "reject"
    | "rerun"
    | "cancel"
    | "continue"
    | "interrupt";
  type Need = { id: string; agent: string; task: number | null; actions: NeedAction[] } & (
    | { kind: "permission" | "dialog"; request: string; summary: string }
    | { kind: "question"; question: string }
    | { kind: "verdict" }
    | { kind: "stalled"; reason: string | null }
    | { kind: "held"; count: number; reason: string }
  );
}
