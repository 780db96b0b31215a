// The reviewers' findings, for showing on the lines that they are about.

import { h } from "preact";
import { badge, speakerName } from "../ui/labels.js";

/** @typedef {Server.Finding & {agent: Server.Handle}} SignedFinding */

/**
 * A later change moves the lines, so only the findings since the last one can be placed.
 * @param {Server.Task} task
 * @returns {SignedFinding[]}
 */
export function currentFindings({ runs, undoneFiles }) {
  if (undoneFiles > 0) return [];
  const lastChange = runs.findLastIndex((run) => run.files.length > 0);
  return runs
    .slice(lastChange + 1)
    .flatMap(({ agent, findings }) => findings.map((finding) => ({ ...finding, agent })));
}

/**
 * A diff's paths start at the repository's root, and a reviewer's may start at its own folder.
 * @param {SignedFinding[]} findings
 * @param {string} path
 * @param {string[]} allPaths
 */
export function findingsIn(findings, path, allPaths) {
  return findings.filter(({ file }) => {
    const named = file?.replace(/^\.\//, "");
    if (!named || allPaths.includes(named)) return named === path;
    const matches = allPaths.filter((other) => other.endsWith(`/${named}`));
    return matches.length === 1 && matches[0] === path;
  });
}

/**
 * @param {SignedFinding} finding
 * @param {{isOnItsLine: boolean}} options
 */
export function findingBox({ agent, line, text, blocking }, { isOnItsLine }) {
  const place = !isOnItsLine && line !== null && h("span", { class: "muted" }, `line ${line}`);
  const header = h("header", {}, speakerName(`@${agent}`), blocking && badge("blocking"), place);
  return h("div", { class: "card line-note finding" }, header, h("bdi", {}, text));
}
