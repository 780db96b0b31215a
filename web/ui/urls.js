// Finding the URLs that stand in a text without any marks around them.

/**
 * A URL is ASCII, and may have words of other scripts as whole parts of its path or query. Text in a script without
 * spaces follows a URL directly, so it is no part of one after a letter or digit.
 */
const CANDIDATE =
  /https?:\/\/(?:[!#-;=?-[\]-_a-~]|[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}]|(?<=[/=#_(-])[\p{L}\p{M}]+)+/gu;
/** At the end of a URL, these belong to the sentence. */
const TRAILING_PUNCTUATION = ".,;:!?'*~";
/** @type {Record<string, string>} */
const OPENING_BRACKETS = { ")": "(", "]": "[", "}": "{" };

/**
 * @param {string} text
 * @returns {{text: string, isUrl: boolean}[]} all of the text, in order
 */
export function splitAtUrls(text) {
  const parts = [];
  let position = 0;
  for (const match of text.matchAll(CANDIDATE)) {
    const url = withoutTrailingPunctuation(upToUnopenedBracket(match[0]));
    if (url.endsWith("://")) continue;
    parts.push({ text: text.slice(position, match.index), isUrl: false }, { text: url, isUrl: true });
    position = match.index + url.length;
  }
  parts.push({ text: text.slice(position), isUrl: false });
  return parts;
}

/**
 * `Backoff_(algorithm)` keeps its bracket, and a URL that stands in brackets does not.
 * @param {string} url
 */
function upToUnopenedBracket(url) {
  const open = [];
  for (const { 0: bracket, index } of url.matchAll(/[()[\]{}]/g)) {
    const opening = OPENING_BRACKETS[bracket];
    if (!opening) open.push(bracket);
    else if (open.pop() !== opening) return url.slice(0, index);
  }
  return url;
}

/** @param {string} url */
function withoutTrailingPunctuation(url) {
  let end = url.length;
  while (TRAILING_PUNCTUATION.includes(url[end - 1])) end -= 1;
  return url.slice(0, end);
}
