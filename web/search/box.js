// The search box. Its query is the address's `find`, so Back leads from a hit to the results, and from those out.

import { h } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/** @param {{label: string, query: string, onSearch: (query: string) => void}} props an empty query ends the search */
export function SearchBox({ label, query, onSearch }) {
  const [text, setText] = useState(query);
  useLayoutEffect(() => setText(query), [query]);

  /** @param {{currentTarget: HTMLInputElement}} event */
  function onInput({ currentTarget: { value } }) {
    setText(value);
    if (value === "" && query !== "") onSearch("");
  }

  /** @param {Event} event */
  function onSubmit(event) {
    event.preventDefault();
    onSearch(text);
  }

  const input = h("input", { type: "search", placeholder: label, "aria-label": label, value: text, onInput });
  return h("form", { role: "search", onSubmit }, input);
}
