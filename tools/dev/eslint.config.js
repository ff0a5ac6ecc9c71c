// ESLint sees only files below its working folder, so `npm run lint` starts it in the top folder.
// The paths here are relative to that folder.
import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  js.configs.recommended,
  // Browser globals are allowed everywhere, because tests pass functions to the browser to run.
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  ...typescript.configs.strictTypeChecked.map((config) => ({
    ...config,
    files: ["tools/**/*.{js,ts}"],
  })),
  {
    files: ["tools/**/*.{js,ts}"],
    languageOptions: {
      parserOptions: { project: "tools/tsconfig.json", tsconfigRootDir: process.cwd() },
    },
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "A user's names must stay text: see elements.ts.",
        })),
      ],
    },
  },
];
