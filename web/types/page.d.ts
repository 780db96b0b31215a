// The types that the page's modules share. server.d.ts has the shapes that the server sends.

/** A child of an element. `false`, `null` and `undefined` are left out, so that `condition && child` works. */
type Child = import("preact").ComponentChildren;

type ViewName = "chat" | "needs" | "team" | "tasks" | "task" | "archives";
/** `params` is what follows `?` in the address. */
type ViewProps = { params: URLSearchParams };

type Connection = "connecting" | "live" | "offline" | "closed" | "signed out";
/** The parts of the room's status that the page reads. */
type Status = Pick<Server.RoomStatus, "seq" | "participants" | "requests" | "tasks" | "needs" | "problems">;

type MessageEntry = Extract<Server.Entry, { kind: "message" }>;
type LineEntry = Extract<Server.Entry, { kind: "line" }>;
type RowEntry = MessageEntry | LineEntry;
type ReceiptEntry = Extract<Server.Entry, { kind: "receipt" }>;
/** The entries before or after an event's `seq`. With neither, the newest entries are meant. */
type EntryRange = { before?: number; after?: number };
/** `from` keeps only one participant's messages, and `hideLines` leaves out the room's own lines. */
type EntryFilter = { from?: Server.ParticipantId; hideLines?: boolean };

/** `from` is a speaker's name, and `everywhere` searches every room. */
type SearchScope = { from?: string; everywhere?: boolean };

/** Who does a new task, and how. The room and the team file decide whatever is left out. */
type TaskOptions = {
  agent?: Server.Handle;
  flow?: string;
  cast?: Record<string, Server.Handle>;
  permissions?: Server.PermissionLevel;
  branch?: boolean;
  land?: boolean;
};

/** A file on a message that has not been posted yet. The browser stores its content under `key`. */
type LocalFile = { key: string; name: string; bytes: number };
