// The types of the modules that still update the DOM by hand.

type DomChild = Node | string | false | null | undefined;
/** `show` is called with what follows `?` in the address. */
type View = { element: HTMLElement; show?: (params: URLSearchParams) => unknown };
/** The room accepts a key only once, so a draft can be sent again safely. Editing the text makes a new draft. */
type Draft = { text: string; key: string };
