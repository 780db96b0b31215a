// What the server sends, as far as the page reads it. docs/http.md has the public shapes.

type Seat = { room: string; name: string; id: string; canType: boolean; commands: Command[] };
type Command = { name: string; usage: string; purpose: string };

type Tokens = { input: number; output: number };
type Spent = { tokens: Tokens | null; cost: number | null };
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
  headless?: boolean;
  folder?: string;
  removed?: boolean;
  agent: (Spent & { state: string; since: string; detail: string | null }) | null;
  waiting: number;
  held: string | null;
};
type AgentRequest = {
  id: string;
  participantId: string;
  kind: "permission" | "dialog";
  summary: string;
  run?: { task: number };
};
type Status = { seq: number; participants: Member[]; requests: AgentRequest[]; tasks: TaskLine[] };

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
type LineEntry = Placed & { kind: "line"; text: string; isWarning: boolean; task: number | null; more: string | null };
type ReceiptEntry = Placed & {
  kind: "receipt";
  receipt: { messageId: string; state: string; reason?: string };
  agent: string;
  why: string | null;
};
type Entry = MessageEntry | LineEntry | ReceiptEntry;

type Colour = number | [number, number, number] | null;
type Span = { text: string; foreground: Colour; background: Colour; attributes: string };
type Picture = { columns: number; rows: Span[][] };

type TaskLine = {
  number: number;
  state: string;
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
type Words = { text: string; by: string };
type Ending = Spent & {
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
  ending: Ending | null;
  result: string | null;
  resultId: string | null;
  isResultCut: boolean;
  files: string[];
  isUndone: boolean;
};
type Task = {
  number: number;
  state: string;
  reason: string | null;
  text: string;
  by: string;
  createdAt: string;
  seconds: number;
  parent: { task: number } | null;
  flow: Flow | null;
  notes: Words[];
  questions: { run: number; text: string; isVerdict: boolean; answer: Words | null }[];
  runs: Run[];
  children: number[];
  undoneFiles: number;
};

type Archive = { id: string; room: string; at: string; count: number; size: string };
type Hit = {
  room: string;
  at: string;
  speaker: string;
  words: string[];
  id: string | null;
  task: number | null;
  archive: string | null;
};

/** One of the page's views. `show` is called with what follows `?` in the address. */
type View = { element: HTMLElement; show?: (params: URLSearchParams) => unknown };
