import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["web/vendor/"] },
  js.configs.recommended,
  { files: ["web/**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["relay/src/drivers/pi/*.js"], languageOptions: { globals: globals.node } },
  // These run in Node, and hand functions to the browser.
  { files: ["tests/node/page/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
