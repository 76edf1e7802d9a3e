import { readdirSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

const markup = "Users' text must stay text: build elements with toolkit/dom.js.";
const tooNew = "The oldest browsers that the README names lack this.";

const folders = readdirSync(new URL("static/js", import.meta.url)).filter((name) => !name.endsWith(".js"));

/** A rule that a folder of static/js imports only its own files and the toolkit's. */
function keptApart(folder) {
  const others = folders.filter((name) => name !== folder && name !== "toolkit");
  const message = "A folder imports only its own files and the toolkit's. Move what is shared into static/js/toolkit.";
  const patterns = [{ regex: `^(\\.\\./)+(${others.join("|")})/`, message }];
  return { files: [`static/js/${folder}/**`], rules: { "no-restricted-imports": ["error", { patterns }] } };
}

export default [
  { ignores: [".venv/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "prefer-const": ["error", { destructuring: "all" }],
      "no-var": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: markup })),
        { object: "AbortSignal", property: "any", message: tooNew },
        ...["groupBy", "withResolvers", "fromAsync", "showPopover"].map((property) => ({ property, message: tooNew })),
      ],
      "no-restricted-syntax": ["error", { selector: "CallExpression > Literal[value=/:popover-open/]", message: tooNew }],
      "no-restricted-globals": ["error", { name: "Audio", message: "Every sound goes through player.js." }],
    },
  },
  ...folders.map(keptApart),
  { files: ["static/js/toolkit/player.js"], rules: { "no-restricted-globals": "off" } },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
];
