// Showing a Preact component in the hand-made frame.

import { effect } from "@preact/signals";
import { h, render } from "preact";
import { address } from "../ui/address.js";
import { Toast } from "../ui/toast.js";

/**
 * @param {ViewName} name
 * @param {(props: ViewProps) => Child} component
 * @returns {View}
 */
export function preactView(name, component) {
  const element = document.createElement("section");
  effect(() => {
    const { view, params } = address.value;
    render(view === name ? [h(component, { params }), h(Toast, {})] : null, element);
  });
  return { element };
}
